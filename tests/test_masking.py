"""What capture does to text: it masks credentials, leaves out recalled memory, and changes nothing else."""

import unicodedata

import pytest

from erstwhile.core.masking import MASK, mask_credentials
from erstwhile.core.recall_block import render_recall, strip_recall
from erstwhile.core.text import clean
from erstwhile.language.terms import terms

# Each credential stands in «».
CREDENTIALS = r"""
Password for the staging box: «Qv7-made-up-41x»
The wifi password for guests is «Fict10nal!pw».
the password to the shared drive is now «Winter2026», thanks
I changed my password to «Tr0ub4dor&3» today
The passphrase is «correct-horse-battery-staple»
password - «hunter22»
password: «p@ssword!»
password: «Xk9(mP2$q»
password: «$ecr3t!99»
password is `«hunter2»`
Password: **«hunter22»**
user: admin, pass: «s3cretpw»
pw: «Zx81madeUp7»
Пароль от сервера: «Qv7madeup41»
Das Passwort ist «Geheim123»
密码是«abc12345»，别忘了
My .env has DB_PASS=«Zx81madeUp7» and it still fails.
DB_PASS=«swordfish»
export SMTP_PWD="«made up words»"
MYSQL_ROOT_PASSWORD: «swordfish»
PGPASSWORD=«my_own_phrase» psql
db_pass = '«swordfish»'
dbPass: "«Zx81madeUp7»"
password = "«swordfish»"
password: str = "«swordfish»"
config["password"] = "«swordfish»"
{"password": "«a(b)c.d»", "user": "bo"}
{\"password\": \"«hunter22»\"}
connect(user="bo", password="«hunter2»")
password=«swordfish»
password=«password123»
login?user=bo&password=«hunter22»&next=home
Server=db;Password=«hunter22»;Database=shop
mysql --password «Tr0ub4dor3» shop
curl -u admin:«hunter22» https://example.com
redis://:«hunter22»@cache:6379
STRIPE_KEY=«a81bc9f0e2d34471»
JWT_SECRET=«k3j4h5g6f7»
SESSION_SECRET=«swordfish»
client_secret: «9f8e7d6c5b4a39281706»
The API key for the sandbox is «a81bc9f0e2d3».
AWS_SECRET_ACCESS_KEY=«wJalrXUtnFEMI/K7MDENG/bPxRfiCYmadeUpKEY»
Authorization: Token «9944b09199c62bcf9418ad846dd0e4bb»
use «sk-ant-api03-Ab3_x9-Qw8rT5yU1iO0pLk» here
«-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEAmadeUpmadeUp\nAb==\n-----END RSA PRIVATE KEY-----» is it
«-----BEGIN PRIVATE KEY----- MIIEowIBAAKCAQEAmadeUpmadeUp» and the rest is cut off
""".strip().splitlines()

HARMLESS = r"""
password: Optional[str]
password: Optional[str] = None
password: SecretStr
password: string;
password: Mapped[str] = mapped_column(String(128))
connect(user=db_user, password=db_password)
password=db_password
password=password
connect(password=hashed)
password = form.password1
password = request.form["password"]
password = getpass()
password: req.body.password,
password: hashedPassword,
if password == confirmation2:
self.password = new_password2
password = base64.b64decode(raw)
DB_PASSWORD = os.environ["DB_PASSWORD"]
DB_PASS=${DB_PASS}
DB_PASS=$VAULT_PASS_2
POSTGRES_PASSWORD: ${{ secrets.PG }}
API_KEY=your-api-key-here
API_KEY=<paste it here>
postgres://app:${DB_PASS}@db/app
postgres://user:password@host/db
http://localhost:8080?mail=bo@example.com
Authorization: Bearer YOUR_ACCESS_TOKEN
token = self.tokenizer.eos_token_id2
token: CancellationTokenSource
private_key: Ed25519PrivateKey
get_api(token=token).delete_group(name)
f"Bad password: {self.error()}"
api_key=settings.OPENAI_API_KEY
CACHE_KEY=user_profile_v2
PRIVATE_KEY=/etc/ssl/private/site2.pem
a sk-learn-compatible-API and sk-learn-0-24-migration-notes
--- PASS: TestLogin2 (0.01s)
PWD=/home/bo/project1
second_pass = results2
Boarding pass: LH4410
bypass=filter22
{"password": "Must not be empty"}
The password is case-sensitive.
The password for staging is in 1Password.
The password is SHA-256 hashed.
Did you say the password is wrong?
Reset the password at: https://example.com/reset2
Password for the staging box: ask Dana
The secret is practice, and the token is 30 minutes old.
The file starts with -----BEGIN PRIVATE KEY----- and then the parser fails
""".strip().splitlines()

ENTRY = "(current, fact, 2026-03-04, said by user; facts/price) The price is $40."


@pytest.mark.parametrize("marked", CREDENTIALS)
def test_a_credential_is_masked_and_nothing_beside_it(marked):
    before, secret, after = marked.replace("»", "«").split("«")
    masked = mask_credentials(before + secret + after)
    assert masked == before + MASK + after
    assert mask_credentials(masked) == masked


@pytest.mark.parametrize("text", HARMLESS)
def test_code_and_talk_about_credentials_stay_whole(text):
    assert mask_credentials(text) == text


def test_a_long_credential_is_masked_to_its_end():
    assert mask_credentials(f"token={'a1B2' * 500} next") == f"token={MASK} next"


@pytest.mark.parametrize(
    "text",
    [
        "Use plan [1] (current, cheaper) and charge $55 a seat.",
        "[1] (current, cheaper) is my pick.\n[2] (superseded, 2025) is not.",
        f"You told me [1] {ENTRY} That is wrong: it is $55.",
        "The block runs from\n<erstwhile-memory>\nto\n</erstwhile-memory>\nin the prompt.",
    ],
)
def test_words_that_only_look_recalled_are_kept(text):
    assert strip_recall(text) == text


@pytest.mark.parametrize("lines", [slice(None), slice(3), slice(3, None), slice(2, 3)])
def test_a_recall_block_is_left_out_even_when_trimmed(lines):
    block = "\n".join(render_recall([ENTRY, ENTRY]).splitlines()[lines])
    assert strip_recall(f"Before.\n{block}\nAfter.").split() == ["Before.", "After."]


def test_a_pile_of_combining_marks_is_kept_and_searchable():
    text = "cafe\u0301 x" + "\u0301\u0316" * 500
    assert clean(text).startswith("café x")
    assert sorted(unicodedata.normalize("NFD", clean(text))) == sorted(text)
    assert terms(clean(text)) == ["cafe", "x"]
