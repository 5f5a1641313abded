"""Finds credentials in text and masks them, before the text is stored or shown to a model."""

import re

MASK = "[redacted]"

# Each of these shapes is a credential wherever it stands, unless it is made of words.
_TOKENS = re.compile(
    r"""(?<![A-Za-z0-9_-])(?:
        sk-[A-Za-z0-9_-]{16,}
      | [sr]k_(?:live|test)_[A-Za-z0-9]{12,} | whsec_[A-Za-z0-9]{20,}
      | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_[A-Za-z0-9_]{20,} | glpat-[A-Za-z0-9_-]{16,}
      | (?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,} | (?:AKIA|ASIA)[A-Z0-9]{16}
      | AIza[A-Za-z0-9_-]{30,} | ya29\.[A-Za-z0-9_-]{20,}
      | (?:hf|gsk|npm|r8|dop_v1|shpat)_[A-Za-z0-9]{24,} | (?:xai|pplx|pypi)-[A-Za-z0-9_-]{32,}
      | SG\.[A-Za-z0-9_-]{16,}\.[A-Za-z0-9_-]{16,} | ewk_[A-Za-z0-9_-]{24,}
      | eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}
    )
    | https://hooks\.slack\.com/services/[A-Za-z0-9/]{20,}
    | -----BEGIN[A-Z ]{0,20}\ PRIVATE\ KEY(?:\ BLOCK)?-----
      (?: (?:\s|\\[nr]){1,80}(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,200} ){0,4}
      (?: [A-Za-z0-9+/=\s\\]*-----END[A-Z ]{0,40}----- | (?:(?:\s|\\[nr]){0,80}[A-Za-z0-9+/=]{20,})+ )
    """,
    re.VERBOSE,
)
_IN_A_URL = re.compile(r"(://[^\s/:@]{0,128}:)(?!\d{1,5}[?#])([^\s/]{1,256})(?=@[\w\[])")
_IN_CURL = re.compile(r"(\bcurl\b[^\n]{0,200}? (?:-u|--user) ?[\"']?[\w.@-]{1,128}:)([^\s\"']+)")
_IN_A_HEADER = re.compile(r"(\b(?:Bearer|Authorization:\s*(?:Basic|[Tt]oken))\s+)([\w.~+/-]{16,}=*)")

_PASSWORD = r"pass(?:word|wd|phrase|code|wort)|kennwort|пароль|contraseña|senha|mot\ de\ passe|密码"
_KEY = r"(?:secret(?:[ _-]?access)?|api|access|private|secret|signing|encryption|master|account)[ _-]?key"
_SHORT = r"(?:(?<![^\W_])|(?-i:(?<=[a-z])(?=P)))(?:pass|pwd?)"
_LABEL = re.compile(
    rf"""(?: (?P<password>{_PASSWORD}) | (?P<short>{_SHORT}) | (?P<key>{_KEY}|(?-i:_KEY)) | secret | token )
    (?: [\\"'*`\]]{{0,2}} (?P<sign>[ \t]{{0,40}}(?::\ ?(?:str|string)\ =|:=|=>|[:=：是]))
      | (?P<flag>(?<=--password)|(?<=--token)|(?<=--api-key))(?=\ )
      | (?: \ (?:for|of|to|on|at|от|для|für|de|del|para|du)(?:\ [\w'’@./-]{{1,40}}){{1,6}}? )??
        (?: :(?=\s)
          | \ (?:(?:is|was)(?:\ now|\ still)?|(?:is\ |was\ )?(?:set|reset|changed)\ to|ist|es|est|[-–—=]):?(?=\s)
          | (?<=password)\ to(?=\ \S{{0,60}}\d) )
    )
    (?:\*\*(?=\s))? (?P<gap>[ \t]{{0,40}}(?:\r?\n[ \t]{{0,40}})?) (?P<quote>\\?["']|[`“]|\*\*)?""",
    re.IGNORECASE | re.VERBOSE,
)
_SECRET_FIELD = re.compile(
    rf"(?:{_PASSWORD}|{_KEY}|[_-](?:pass|pwd?)|secret|token|authorization)$", re.IGNORECASE
)

# A value is judged by its start, so that a run of labels costs no more than ordinary text.
_JUDGED = 120
_VALUE_END = re.compile(r"""[.,;:)\]}*]{0,4}(?:[\s"'`”，。]|\\["n]|$)|[&;,]\w{1,40}=""")
_PLACEHOLDER = re.compile(
    r"\$(?:[A-Za-z_]+|[A-Z_][A-Z_\d]*|\d)(?:[./:\[-].*)?|\$[{(].*"
    r"|[<{\[].*[>}\]]|\{(?:\{|[A-Za-z_]+[.(]).*|[<{\[][A-Za-z_ -]*|%.*[%s]|.*(?:\.\.\.|…)"
    r"|[*•xX.#_-]+|(?i:(?:your|insert|enter)[_ -].*|pass(?:word|wd)?|pwd|secret|token|str(?:ing)?|none|null|nil"
    r"|true|false|undefined|required|optional|redacted)"
)
_EXPRESSION = re.compile(
    r"[*&!]?(?:[A-Za-z_][A-Za-z_.:>-]*[(\[<].*|[\w.]+[(\[].*[)\]]|[a-z_]\w*\.\w+[(\[].*"  # A call, an index or a type.
    r"|(?:[A-Za-z_]+\d?(?:\??\.|->|::))+[A-Za-z_]+\d?!?)"  # An attribute.
    r"|[A-Za-z_]+\).*|[\w.]+\(\w*\)\..*"
    r"|(?:https?://|[~.]{0,2}/[a-z.]+/|[A-Z]:\\).*|\d{4}-\d\d-\d\d.*|\d+\+?-[a-z-]+"  # A place, a date, "12-character".
    r"|(?i:(?:sha|aes|argon|base|pbkdf|utf)-?\d+[a-z-]*|1password)"
)
_WORD = re.compile(r"[A-Z]?[a-z]{1,15}\d?|[A-Z]{1,15}\d?|\d{1,4}")
_VARIABLE = re.compile(r"_?[a-z]+(?:[A-Z][a-z]{2,})+|(?:[A-Z][a-z]{2,}){2,}|_?(?:[A-Za-z]+\d?_)+[A-Za-z]+\d?")


def mask_credentials(text: str) -> str:
    text = _TOKENS.sub(lambda token: token[0] if _is_made_of_words(token[0]) else MASK, text)
    for pattern in (_IN_A_URL, _IN_CURL):
        text = pattern.sub(
            lambda found: found[0] if _PLACEHOLDER.fullmatch(found[2]) else found[1] + MASK, text
        )
    text = _IN_A_HEADER.sub(lambda found: found[1] + MASK if _looks_random(found[2]) else found[0], text)
    return _mask_labelled(text)


def names_a_secret(field: str) -> bool:
    return bool(_SECRET_FIELD.search(field))


def _mask_labelled(text: str) -> str:
    kept, done = [], 0
    for label in _LABEL.finditer(text):
        start = label.end()
        if start < done:
            continue
        ending = _ending(label)
        end = ending.search(text, start, start + _JUDGED)
        value = text[start : end.start() if end else start + _JUDGED]
        if _is_secret(value, label):
            kept += [text[done:start], MASK]
            end = ending.search(text, start)
            done = end.start() if end else len(text)
    return "".join([*kept, text[done:]])


def _ending(label: re.Match[str]) -> re.Pattern[str]:
    """A string runs to its closing quote, if that is near."""
    quote, line = label["quote"] or "", label.string[label.end() : label.end() + _JUDGED].partition("\n")[0]
    return re.compile(re.escape(quote)) if quote.endswith(("'", '"')) and quote in line else _VALUE_END


def _is_secret(value: str, label: re.Match[str]) -> bool:
    """Tells "the password is hunter2" from "the password is required" and "token = get_token()"."""
    is_string = (label["quote"] or "").endswith(("'", '"'))
    if len(value) < 4 or value.startswith((MASK[:-1], "=", " ", ",", ")")) or _PLACEHOLDER.fullmatch(value):
        return False
    if _EXPRESSION.fullmatch(value) and not (is_string and value[0].isalnum() and "/" not in value):
        return False
    if label["password"] or ((label["short"] or label[0].startswith("SECRET")) and _is_in_a_setting(label)):
        return _is_password(value, label, is_string)
    if label["short"]:  # Also "--- PASS: TestLogin2" and "boarding pass: LH4410".
        is_code = label[0].startswith("PASS:") or (label["sign"] == " =" and not is_string)
        return not is_code and _is_mixed(value) and not _VARIABLE.fullmatch(value)
    if not is_string and not _is_in_a_setting(label) and re.search(r"Key|Token|Secret|\(", value):
        return False  # A type or a call.
    if label["key"] == "_KEY" and not any(map(str.isdigit, value)):
        return False
    shortest = 8 if label["key"] or _is_in_a_setting(label) else 16
    return len(value) >= shortest and " " not in value and _looks_random(value)


def _is_password(value: str, label: re.Match[str], is_string: bool) -> bool:
    if "\n" in label["gap"]:
        return _is_mixed(value) and not _VARIABLE.fullmatch(value) and "=" not in value
    if is_string:  # With spaces, it may be a message: {"password": "Must not be empty"}.
        return " " not in value or (value.islower() and "pass" not in value and value[-1].isalnum())
    if _is_in_a_setting(label):
        return not (value.isupper() and _VARIABLE.fullmatch(value)) and not (
            value.isdigit() and label["short"]
        )
    if _VARIABLE.fullmatch(value):
        return False
    if value.isalpha():  # A word is a variable in code, and no password in prose.
        follows = label.string[label.end() + len(value) :][:1]
        is_argument = follows in (",", ")") or label.string[max(0, label.start() - 1)] in "(."
        return label["sign"] == "=" and len(value) >= 6 and not is_argument
    is_phrase = re.fullmatch(r"[^\W\d]+(?:[-/'’][^\W\d]+){0,2}[?!]*", value)
    return len(value) >= 6 and not is_phrase


def _is_in_a_setting(label: re.Match[str]) -> bool:
    """As in `DB_PASS=…` or `POSTGRES_PASSWORD: …`, where a value needs no quotes. `PWD` is a folder."""
    before = label.string[max(0, label.start() - 1) : label.start()]
    is_whole_name = not label["short"] or before == "_"
    if label["short"] and before == "_" and label["quote"] and label["sign"]:
        return True
    is_assigned = label["sign"] == "=" or (label["sign"] == ":" and before == "_")
    return label[0].isupper() and is_whole_name and is_assigned


def _is_mixed(value: str) -> bool:
    return len(value) >= 6 and any(map(str.isdigit, value)) and any(map(str.islower, value))


def _is_made_of_words(value: str) -> bool:
    return all(_WORD.fullmatch(part) for part in re.split(r"[-_./]+", value) if part)


def _looks_random(value: str) -> bool:
    return not _is_made_of_words(value) and not _VARIABLE.fullmatch(value[:_JUDGED])
