"""Classes of English words, by which the built-in extractor reads a clause."""

from erstwhile.language.terms import stem


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _roots(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in text.split())


BE = _words("am is are was were be been being")
AUXILIARIES = BE | _words("have has had do does did will would can could should must shall may might")
DETERMINERS = _words(
    "the a an my our your his her their its this that these those every each some no all any"
)
PREPOSITIONS = _words(
    "in on at to for from with by of about as into through over under until via per off up out back"
)
AFTER_VERB = DETERMINERS | PREPOSITIONS | _words("it them me us him now not")
PRONOUNS = _words("i we you u he she it they this that these those there here")
POINTERS = _words("it its them they this that these those there here he she him his her their one ones such")
VAGUE = POINTERS | PRONOUNS | _words("a an some all every each")
SUBORDINATORS = _words(
    "because since if when whenever while unless although though which who where what how why whether"
)
ENDS_SUBJECT = SUBORDINATORS | _words(", : ; but so that it they he she you me to")
NO_SUBJECT = (
    SUBORDINATORS
    | PREPOSITIONS
    | AUXILIARIES
    | _words(
        ", : ; and but or so not let let's lets please thanks thank after before like just then never always"
    )
)
ADVERBS = _words(
    """not never also just still now already always often sometimes even ever only both all so very too
    much quite pretty kinda no longer again then once first super"""
)
NOT_ADVERBS = _words(
    "fly apply reply supply rely family july italy daily weekly monthly yearly early friendly lovely"
)
PAST_FORMS = _words("put cut set hit quit read left shut agreed done been had undid withdrew tore flown")
NOT_PAST = _words("children feet men mice people teeth women goes")
VERBS = _words(
    """use live take make hate like love drive manage handle charge expire owe close require go run work
    own pay cost lead start end meet want need get play prefer speak sit open report ship hold eat keep
    track bill put host ride wear rent earn stay launch begin renew weigh teach study come give send write
    add tell show help explain list create find check look try see talk read enjoy sell buy call ask
    change update remove include"""
)

# Verbs of thinking, saying and seeming. What follows them is an opinion or a remark on the conversation.
REMARKS = _roots(
    """think guess hope wish wonder agree disagree know see feel mean bet appreciate understand suppose
    imagine believe assume doubt say tell talk chat ask mention remember forget hear recommend suggest
    thank apologize apologise admit swear mind care seem sound look find relate wait worry reckon figure
    expect consider notice realize realise try want miss struggle let check"""
)
# Verbs of a piece of work, which make "I'll" a promise even without a date.
TASKS = _roots(
    """send write draft prepare book call email schedule review fix update submit pay file share finish
    deliver order arrange renew sign cancel circulate forward chase deploy publish follow buy return
    contact check"""
)
# Verbs of what lasts, or marks a life. Between people, a clause with another verb needs a name or a number.
LASTING = _roots(
    """live work study own play speak teach volunteer major practice practise train run manage lead use
    drive collect host graduate marry adopt join start quit learn born grow"""
)
# Verbs that take one name at a time. With others, such as "supports", a second name adds to the first.
TAKE_ONE = _roots("use run host hold call name bill manage handle lead base build make set do meet") | {"be"}
EDITS = _roots("add remove delete update edit change revise")
NO_TASKS = _roots("go be run leave stop sleep eat have wake keep stay try come do work watch")
# Words that carry no subject of their own.
LIGHT = _roots(
    """get go gonna wanna do done have be will must one thing stuff something anything everything nothing
    someone everyone lot bit kind sort way really actually definitely absolutely honestly probably totally
    basically usually always never still already even ever much many well pretty quite like ok okay yes
    yeah please lol haha now right currently lately recently soon sometime sometimes later earlier today
    tonight tomorrow yesterday anymore longer back up down out off over around new next last first little
    few couple myself though else anyway fyi btw finally officially per every each until since make take
    put come keep"""
)
# They fill small talk, and make no statement worth keeping.
EVERYDAY = _roots(
    """day night morning afternoon evening week weekend month year time moment minute hour while ago
    people person idea point question topic conversation discussion chat answer example information help
    part place home bed sleep nap shower work life world experience plan ready start able need use try
    think know see look feel say tell talk want hope picture photo pic message sense reason mind course
    chance type different same usual whole rest trouble issue problem suggestion detail wake eat finish
    head leave stay big huge long enough late early fan similar"""
)
OPINIONS = _roots(
    """good great nice fine bad cool awesome amazing wonderful fantastic lovely beautiful incredible
    interesting fascinating exciting excited fun funny happy glad sorry sure curious tired busy bored
    boring hungry sleepy proud grateful thankful lucky important crazy weird terrible awful horrible
    perfect best worst better worse delicious tasty cute sweet special unique true hard easy difficult
    helpful impressive impressed inspiring stunning gorgeous adorable delightful relaxing sad afraid
    worried nervous stressed confused surprised alright mad angry upset annoying sick sore headache stuck
    super favorite favourite intense magical refreshing rewarding enjoyable memorable"""
)
# What is measured of a thing. "The Team tier price" and "the Team tier" name one subject.
MEASURES = _roots(
    "price date deadline due number count threshold version name title time size level location amount plan total"
)
# A person may have several, so "my sister is Ana" leaves room for another.
SEVERAL = _roots(
    """friend sister brother son daughter child kid cousin aunt uncle niece nephew grandma grandpa
    grandmother grandfather neighbour neighbor colleague coworker roommate client customer student
    engineer developer designer employee member intern cat dog pet hobby"""
)
PEOPLE = (SEVERAL - _roots("client customer cat dog pet hobby")) | _roots(
    """mother mum mom father dad wife husband partner boyfriend girlfriend fiance fiancee boss manager
    teacher doctor dentist lawyer accountant supervisor landlord cofounder ceo cfo coo cto director
    therapist advisor coach"""
)
