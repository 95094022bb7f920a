"""Secrets are masked in every output, and ordinary errors stay whole.

The secrets are made up as the tests run, so that no scanner takes this file for a leak.
"""

import base64
import json
import random
from pathlib import Path

import pytest

from bot.masking import redact
from bot.sources import redaction
from bot.sources.redaction import redact_log
from tests.scenes import compile_error, ctest, junit
from tests.support import ci_verdict

STAMP = "2026-01-02T12:00:00.0000000Z "

# Each `§` is a secret.
LEAKS = """\
fatal: unable to access 'https://§@github.com/acme/a.git/': 403
https://§:x-oauth-basic@github.com/acme/a
https://ci:§/§@files.example.com/simple
https://ci:12/§@files.example.com/simple
https://ci:§@§@files.example.com/simple
https://ci:§@§/§@files.example.com/simple
https://me@example.com:§@files.example.com
postgres://ci:§/§@db:5432/main
redis://:§@cache
export http_proxy=ci:§@proxy.example.com:3128
GET https://example.com/v1?api_key=§&page=2
https://example.com/v1?page=2&key=§
https://example.com/a?X-Amz-Signature=§&X-Amz-Credential=§
https://hooks.slack.com/services/T0/B0/§
curl -H "PRIVATE-TOKEN: §" https://example.com
curl -H 'X-JFrog-Art-Api-Key:§'
> Authorization: Basic §==
> Authorization: §
Cookie: theme=dark; session=§
{'Authorization': 'Bearer §'}
{"password": "§ §", "user": "ci"}
{\\"client_secret\\":\\"§\\"}
headers["X-Api-Key"] = "§"
AWS_SECRET_ACCESS_KEY=/§/§+§
  AWS_SECRET_ACCESS_KEY: §/§
declare -x CONAN_PASSWORD_STABLE="§ §"
GPG_PASSPHRASE=§ § §
DB_PASS=§&§
MYSQL_PWD=§
STRIPE_KEY=§
AZURE_DEVOPS_PAT=§
aws_secret_access_key = §
//registry.example.com/:_authToken=§
Server=db;User Id=ci;Password=§;
Server=db;Uid=ci;Pwd=§;
AccountName=a;AccountKey=§==;
login failed, token: §
  password: §
apiKey: '§'
<password>§</password>
machine example.com login ci password §
curl -sS -u ci:§ https://example.com
curl -fsSLu §: https://example.com
curl -uci:§ https://example.com
  --user "ci:§" \\
tool --password § --verbose
tool --api-key=§
openssl pkcs12 -passin pass:§
Command '['tool', '--token', '§']' returned non-zero exit status 1.
docker login -u ci -p § registry.example.com
sshpass -p '§' ssh host
mysql -u root -p§ main
cmake -DAPI_TOKEN=§ ..
cmake -DAPI_TOKEN:STRING=§ ..
gradle -PsigningPassword=§
msbuild /p:CertificatePassword=§
aws configure set aws_secret_access_key §
leak ghp_§§ github_pat_§§ glpat-§§ xoxb-§ hf_§§ npm_§§ pypi-AgE§§ eyJ§.§.§
""".splitlines()

ORDINARY = """\
unexpected token: identifier
error: unexpected token: 'uint32_t'
a.cpp:3:1: error: expected ';' before '}' token
a.cpp:3:1: error: expected primary-expression before '=' token
   12 |   Token token = next();
   12 |   auto token = tokens[index2];
   12 |   const std::string password = read_password(stream2);
   12 |   if (token == kEnd2 || token != Token::Kind::Comma) {
   12 |   case TOKEN_EOF: return nullptr;
   12 |   TOKEN_EOF = 3,
    token = self.next_token
    return parse(token=token, key=key)
#3 0x4005d4 in parse (token=0x7ffd5c3a1b20, key=3) at lexer.c:10
src/auth/token.cpp:12:5: error: 'secret' was not declared in this scope
auth_token: /src/lexer.cpp:12: int main(): Assertion `token' failed.
3/9 Test #3: token_test .......***Failed    0.10 sec
[  FAILED  ] PasswordTest.RejectsEmptyToken/2, where GetParam() = 4
FAILED tests/test_auth.py::test_token[token=expired] - KeyError: 'token'
test_password: FAILED
test_auth.py::test_login[password=short] FAILED
error: INVALID_TOKEN: request rejected
DUPLICATE_KEY: entry exists
PASS: test_secret
//src/auth:token_test2    FAILED in 0.3s
ParsesEveryKindOfTokenThatTheLexerCanEverProduceFromUtf8InputText
git@github.com: Permission denied (publickey).
git clone git@github.com:acme/a.git ssh://git@github.com/acme/b.git
pip install git+https://github.com/acme/a.git@v1.2.3
GET http://localhost:4873/@acme/a https://example.com:8443/a/b@c.d
docker://ubuntu:22.04@sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
docker run -u 1001:1001 -p 8080:80 image
g++ -o login login.cpp -I/usr/include/mysql -pthread
Installing 3/6 lz4:x64-windows@1.10.0...
mkdir -p build && g++ -pthread -DWITH_AUTH=ON -Rpass=inline a.cpp
WARNING! Using --password via the CLI is insecure. Use --password-stdin.
error: --token is required
persist-credentials: true
TOKEN_FILE=/run/token PWD=/home/runner MAX_TOKENS=4096 GITHUB_TOKEN=$GITHUB_TOKEN
fatal: could not read Password for 'https://github.com': No such device
Invalid password: too short
Cache not found for key: ccache-linux-gcc12-9f86d081
""".splitlines()


def planted(lines):
    """The lines with a different secret for each `§`, and those secrets."""
    rng, secrets = random.Random(1), []

    def secret():
        secrets.append("".join(rng.choices("abcdefghijkmnpqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ", k=15)) + "7")
        return secrets[-1]

    parts = (line.split("§") for line in lines)
    return [first + "".join(secret() + part for part in rest) for first, *rest in parts], secrets


def private_key(seed=1, size=1190):
    """Its lines, and those of them that are secret."""
    body = base64.b64encode(random.Random(seed).randbytes(size)).decode()
    lines = [body[start : start + 64] for start in range(0, len(body), 64)]
    begin, end = (f"-----{edge} RSA PRIVATE " + "KEY-----" for edge in ("BEGIN", "END"))
    return [begin, *lines, end], lines


def found(secrets, text):
    return [secret for secret in secrets if secret in text]


def saved(log, size=4096):
    chunks = (log[start : start + size].encode() for start in range(0, len(log), size))
    return b"".join(redact_log(chunks, None)).decode()


@pytest.mark.parametrize("leak", LEAKS)
def test_each_kind_is_masked_alike_in_reports_and_saved_logs(leak):
    (line,), secrets = planted([leak])
    masked = redact(line)
    assert not found(secrets, masked)
    assert redact(masked) == masked
    assert saved(f"first\n{STAMP}{line}\r\nlast", size=7) == f"first\n{STAMP}{masked}\r\nlast"


@pytest.mark.parametrize("line", ORDINARY)
def test_ordinary_lines_stay_whole(line):
    assert redact(line) == line


@pytest.mark.parametrize(
    ("leak", "left"),
    [
        (
            "pip install git+https://ci:§@github.com/a/b.git@v1.2",
            "pip install git+https://***@github.com/a/b.git@v1.2",
        ),
        ("https://example.com/?api_key=§&page=2 failed", "https://example.com/?api_key=***&page=2 failed"),
        ("{'Authorization': 'Bearer §', 'a': 1}", "{'Authorization': 'Bearer ***', 'a': 1}"),
        ("API_TOKEN=§ make check", "API_TOKEN=*** make check"),
        ("tool --password horse --verbose", "tool --password *** --verbose"),
        ("token=horse api_key=horse", "token=*** api_key=***"),
        ("x-api-key: horse, sent twice", "x-api-key: *** sent twice"),
        ("client_secret: horse", "client_secret: ***"),
        ("password=horse user=ci", "password=*** user=ci"),
    ],
)
def test_only_the_secret_goes(leak, left):
    assert redact(planted([leak])[0][0]) == left


@pytest.mark.parametrize("prefix", ["", STAMP, "12: ", "E   "])
def test_any_excerpt_of_a_key_is_masked(prefix):
    lines, secrets = private_key()
    for start in range(len(lines)):
        excerpt = "\n".join(prefix + line for line in [*lines, "make: Error 1"][start : start + 8])
        assert not found(secrets[:-1] if lines[-1] not in excerpt else secrets, redact(excerpt))
    assert redact("\n".join(["before", *lines, "make: Error 1"])).endswith("-----\nmake: Error 1")


@pytest.mark.parametrize("separator", ["\\n", " "])
def test_a_key_on_one_line_is_masked(separator):
    lines, secrets = private_key()
    assert not found(secrets, redact(f'{{"data": "{separator.join(lines)}"}}'))


def test_a_saved_key_is_masked_wherever_a_block_ends():
    lines, secrets = private_key()
    key = "".join(f"{STAMP}{line}\n" for line in lines)
    for short in range(0, len(key), 97):
        log = "a\n" * ((redaction._BLOCK_BYTES - short) // 2) + key + "b\n" * 4096
        masked = saved(log)
        assert not found(secrets, masked)
        assert (masked.count("\n"), masked.count(STAMP)) == (log.count("\n"), len(lines))


def test_colour_hides_no_secret_in_a_saved_log():
    (line,), _ = planted(["\x1b[1mAPI_TOKEN\x1b[0m=§"])
    assert saved(f"\x1b[1mtoken\x1b[0m\n{line}\n") == "\x1b[1mtoken\x1b[0m\nAPI_TOKEN=***\n"


@pytest.fixture
def leaky(github):
    """A run that leaks in every way: in errors, in tests' output and in the last lines of a step."""
    lines, secrets = planted(LEAKS)
    run = github.add_run(github.add_pull())
    for start in range(0, len(lines), 10):
        text = "\n".join(lines[start : start + 10])
        run.add_job(f"script {start}", "failure", output=text, steps=[(f"Step {start}", "failure")])
        run.add_job(f"test {start}", "failure", output=ctest([], {f"t{start}": text}))
    run.add_job("build", "failure", output=compile_error(lines[0]))
    for seed, part in enumerate([slice(None), slice(10), slice(24)]):
        key, body = private_key(seed)
        run.add_job(f"key {seed}", "failure", output="\n".join(key[part]), steps=[(f"Key {seed}", "failure")])
        secrets += body
    return run, lines, secrets


def test_the_action_writes_no_secret(github, act, leaky):
    run, lines, secrets = leaky
    xml = junit(failed={"from_xml": lines[0]})
    step = act(run, files_in_workspace={"a.xml": xml}, files="a.xml")
    outputs = {path.name: path.read_text() for path in Path(step.env["GITHUB_WORKSPACE"]).glob("out/*")}
    assert {"report.json", "report.html"} <= set(outputs)
    outputs |= {"comment": json.dumps(github.comments), "check": json.dumps(github.check_runs)}
    outputs |= {"summary": step.summary}
    for name, text in outputs.items():
        assert not found(secrets, text), name
        assert "***" in text, name
    assert not found(secrets, step.done.stdout + step.done.stderr)


def test_the_command_saves_and_prints_no_secret(github, leaky, tmp_path):
    run, _, secrets = leaky
    assert ci_verdict("save", run.url, tmp_path, env=github.env).returncode == 0
    logs = "".join(path.read_text() for path in tmp_path.glob("logs/*"))
    assert "unable to access" in logs and not found(secrets, logs)
    printed = ci_verdict("report", run.url, env=github.env).stdout
    assert "unable to access" in printed and not found(secrets, printed)


def test_ordinary_errors_reach_the_report_whole(github, act):
    run = github.add_run()
    for number, line in enumerate(ORDINARY[:7]):
        run.add_job(f"job {number}", "failure", output=compile_error(line.strip(), f"{number}.h"))
    report = json.dumps(act(run).report["failures"])
    assert all(line.strip() in report for line in ORDINARY[:7])
