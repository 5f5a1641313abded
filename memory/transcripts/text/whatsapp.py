"""What is particular to WhatsApp among dated logs: the notices that it writes under a person's name."""

import re

from erstwhile.transcripts.text.labels import STAMP, Label, plain_line

_OPENING = re.compile(rf"\s*(?:{STAMP} - |\[\d\d?[/.]\d\d?[/.]\d+,? \d\d?[:.]\d\d[:.]\d\d[^\]]{{0,8}}\] )")
_NOTICE = re.compile(
    # Android writes what is missing between angle brackets, in every language.
    r"<(?=[^<>]*(?: |[^\x00-\x7f]))[^<>=/\d]{3,45}>|<Media\w+>|<\w+: [^<>]+\.\w{2,5}>"
    r"|(?:image|video|audio|sticker|GIF|Contact card|.*document) omitted"
    r"|Messages and calls are end-to-end encrypted.*|Missed (?:voice|video) call.*|null"
)
_DELETED_OR_MISSED = frozenset(
    """This message was deleted|You deleted this message|Se eliminó este mensaje|Eliminaste este mensaje
    |Este mensaje fue eliminado|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht
    |Ce message a été supprimé|Vous avez supprimé ce message|Mensagem apagada|Essa mensagem foi apagada
    |Esta mensagem foi apagada|Você apagou esta mensagem|Questo messaggio è stato eliminato
    |Hai eliminato questo messaggio|Dit bericht is verwijderd|Это сообщение было удалено|Данное сообщение удалено
    |Bu mesaj silindi|Pesan ini telah dihapus|このメッセージは削除されました|此訊息已刪除
    |这条消息已被删除|삭제된 메시지입니다
    |تم حذف هذه الرسالة|Llamada perdida|Videollamada perdida|Verpasster Sprachanruf|Verpasster Videoanruf
    |Appel vocal manqué|Appel vidéo manqué|Chamada de voz perdida""".replace("\n    ", "").split("|")
)
_ATTACHED = re.compile(
    r"(?:[A-Z]{3}-\d{8}-WA\d+\.?\w* ?[(（][^()\n]{2,30}[)）]|.*\((?:file attached|archivo adjunto|Datei angehängt"
    r"|fichier joint|arquivo anexado|ficheiro anexado|file allegato|bestand bijgevoegd|файл добавлен)\))(?:\n|\Z)"
)
_EDITED = re.compile(
    r"<This message was edited>|<[^<>]{0,30}(?:edit[óa]|bearbeitet|modifi[éc]|bewerkt|измен|düzenlen)[^<>]{0,20}>\Z"
)


def recognises(head: str) -> bool:
    return bool(_OPENING.match(plain_line(head.lstrip()[:200])))


def without_notice(label: Label, text: str) -> str:
    """An attachment's caption stays."""
    # iOS marks its own notices, in any language, with an invisible character.
    if label.text.startswith("\u200e") or _NOTICE.fullmatch(text) or text.rstrip(".。") in _DELETED_OR_MISSED:
        return ""
    return text[attached.end() :] if (attached := _ATTACHED.match(text)) else text


def without_edit_mark(text: str) -> str:
    return _EDITED.sub("", text).strip()


def has_time_in_names(labels: list[Label], lines: list[str]) -> bool:
    """Android ends the time with a dash. If that falls within every name, so does the time's last word."""
    return all(
        label.stamp
        and " - " in f" {label.name}"
        and plain_line(lines[label.line]).startswith(f"{label.stamp} {label.name}")
        for label in labels
    )
