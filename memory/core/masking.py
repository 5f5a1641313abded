"""Finds credentials in text and masks them, before the text is stored or shown to a model."""

import re

MASK = "[redacted]"

# Each of these shapes is a credential wherever it stands.
_TOKENS = re.compile(
    r"""(?<![A-Za-z0-9_-])(?:
        sk-(?=[A-Za-z_-]{0,200}[0-9A-Z]|[a-z]{20})[A-Za-z0-9_-]{16,}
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
      (?:[^-]{0,200}?(?:Proc-Type|DEK-Info):[^\n]*)*[A-Za-z0-9+/=\s\\]*(?:-----END[A-Z ]{0,40}-----)?
    """,
    re.VERBOSE,
)
_URL_PASSWORD = re.compile(r"(://[^\s/:@]{0,128}:)[^\s/]{1,256}(?=@[\w\[])")
_AUTHORIZATION = re.compile(r"(\b(?:Bearer|Authorization:\s*Basic)\s+)(?=[\w.~+/-]*[\dA-Z])[\w.~+/-]{16,}=*")
_SECRET_NAME = (
    r"pass(?:word|wd|phrase)|secret(?:[ _-]?access)?[ _-]?key|(?:api|access|private)[ _-]?key|secret|token"
)
_LABELLED = re.compile(
    rf"""(?P<label>(?P<name>{_SECRET_NAME})["'*]{{0,2}}(?P<link>[ \t]*[:=]\*{{0,2}}[ \t]*|\ is:?\ |(?<=--password)\ )"""
    r"""["'`]?)"""
    r"""(?P<value>[^\s"'`]{6,}?)(?=[.,;)]?(?:[\s"'`]|$))""",
    re.IGNORECASE,
)
_SECRET_FIELD = re.compile(rf"(?:{_SECRET_NAME}|authorization)$", re.IGNORECASE)


def mask_credentials(text: str) -> str:
    text = _TOKENS.sub(MASK, text)
    text = _URL_PASSWORD.sub(rf"\g<1>{MASK}", text)
    text = _AUTHORIZATION.sub(rf"\g<1>{MASK}", text)
    return _LABELLED.sub(_mask_labelled, text)


def names_a_secret(field: str) -> bool:
    return bool(_SECRET_FIELD.search(field))


def _mask_labelled(match: re.Match[str]) -> str:
    """Tells "the password is hunter2" from "the password is required" and "token = get_token()"."""
    value, is_password = match["value"], match["name"].lower().startswith("pass")
    if value.startswith(("$", "<", "{", "[", "os.", "process.")) or "(" in value:
        return match[0]
    has_digit = any(character.isdigit() for character in value)
    if is_password:
        secret = has_digit or "=" in match["link"] or not value.replace("-", "").isalpha()
    elif len(value) >= 16:
        secret = has_digit or not (value.islower() or value.isupper())
    else:
        secret = len(value) >= 8 and has_digit and match["name"].lower().endswith("key")
    return match["label"] + MASK if secret else match[0]
