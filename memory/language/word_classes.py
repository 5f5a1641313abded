"""Closed word classes of English and Russian. Other languages are indexed without this help."""

_STOP_WORDS = """
    a about after again all also am an and any are aren as at be because been before being both but by
    can could d did didn do does doesn doing don for from had has have having he her here hers him his
    how i if im in into is isn it its ive just ll m me more most my no nor not of on once only or other
    our ours own re s same she should so some such t than that the their theirs them then there these
    they this those through to too us ve very was wasn we were what when where which while who whom why
    with would you your yours а бы был была были было быть в вам вас во вот все вы где да для до его ее
    если есть же за и из или им их к как какая какие какой ко когда кто ли мне мной мое мои мой моя мы
    на нам нас не нет ни но ну о об он она они оно от по при про с со так там то тоже только ты у уже
    чем что чтобы эта эти это этот я
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

# Snowball only trims endings, so it can't tell that "bought" is "buy".
_IRREGULAR = """
    become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought catch:caught
    child:children choose:chose,chosen come:came draw:drew,drawn drink:drank drive:drove,driven eat:ate,eaten
    fall:fell,fallen feed:fed feel:felt fight:fought find:found fly:flew,flown foot:feet forget:forgot,forgotten
    freeze:froze,frozen get:got,gotten give:gave,given go:went,gone,goes grow:grew,grown hear:heard hide:hid,hidden
    hold:held keep:kept know:knew,known lead:led learn:learnt lend:lent lose:lost make:made man:men mean:meant
    meet:met mouse:mice pay:paid person:people ride:rode,ridden run:ran say:said see:saw,seen sell:sold send:sent
    shoot:shot show:shown sing:sang,sung sit:sat sleep:slept speak:spoke,spoken spend:spent stand:stood
    steal:stole,stolen swim:swam take:took,taken teach:taught tell:told think:thought throw:threw,thrown
    tooth:teeth understand:understood wake:woke wear:wore,worn win:won woman:women write:wrote,written
"""
BASE_FORMS = {
    form: base
    for base, forms in (entry.split(":") for entry in _IRREGULAR.split())
    for form in forms.split(",")
}

MONTHS = {
    "en": "january february march april may june july august september october november december".split(),
    "ru": "январ феврал март апрел ма июн июл август сентябр октябр ноябр декабр".split(),  # Without endings.
}
