"""Runs the two Java programs that pycocoevalcap ships. Its own wrappers write beside the package and can hang."""

import os
import shutil
import signal
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from abivirnet.base.messages import AbivirnetError

INSTALL_JAVA = "Install Java (for example `apt install default-jre-headless` or `brew install openjdk`)"
SECONDS_TO_START = 120.0
SECONDS_PER_SENTENCE = 0.02

# METEOR prints and parses numbers in the locale's style, so the locale is fixed.
_OPTIONS = ["-Xmx2G", "-Dfile.encoding=UTF-8", "-Duser.language=en", "-Duser.country=US"]


class JavaError(AbivirnetError):
    """Java is missing, or did not answer."""


def has_java() -> bool:
    return shutil.which("java") is not None


@contextmanager
def _java(arguments: list[str], sentences: int) -> Iterator["subprocess.Popen[str]"]:
    """Yields a Java process, which is killed at a deadline and when the block ends."""
    if not has_java():
        raise JavaError("Java was not found")
    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen(
            ["java", *_OPTIONS, *arguments],
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.DEVNULL,
            encoding="utf-8",
            start_new_session=True,
        )
    except OSError as error:
        raise JavaError(f"Java did not start ({error.strerror})") from None
    assert process.stdin and process.stdout

    def kill() -> None:
        """With its children, since `java` may be a script that starts the real one."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()

    deadline = threading.Timer(SECONDS_TO_START + SECONDS_PER_SENTENCE * sentences, kill)
    deadline.start()
    try:
        yield process
    except (OSError, ValueError):
        raise JavaError("Java stopped or did not answer") from None
    finally:
        deadline.cancel()
        kill()
        process.wait()
        process.stdout.close()
        with suppress(BrokenPipeError, ValueError):
            process.stdin.close()


def ptb_tokenize(sentences: Sequence[str]) -> list[str]:
    """Stanford's tokenizer as pycocoevalcap uses it: lower case, without punctuation."""
    from pycocoevalcap.tokenizer import ptbtokenizer

    jar = Path(ptbtokenizer.__file__).with_name(ptbtokenizer.STANFORD_CORENLP_3_4_1_JAR)
    arguments = ["-cp", str(jar), "edu.stanford.nlp.process.PTBTokenizer", "-preserveLines", "-lowerCase"]
    with _java(arguments, len(sentences)) as process:
        lines = process.communicate("".join(" ".join(sentence.split()) + "\n" for sentence in sentences))[0].split("\n")
        if process.returncode or len(lines) <= len(sentences):
            raise ValueError("no answer")
    return [
        " ".join(t for t in line.rstrip().split(" ") if t not in ptbtokenizer.PUNCTUATIONS)
        for line in lines[: len(sentences)]
    ]


def meteor_counts(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> np.ndarray:
    """METEOR 1.5's 23 counts for each tokenized sentence, against the reference that it matches best."""
    from pycocoevalcap.meteor import meteor

    jar = Path(meteor.__file__).with_name(meteor.METEOR_JAR)
    arguments = ["-jar", str(jar), "-", "-", "-stdio", "-l", "en", "-norm"]
    with _java(arguments, sum(map(len, references))) as process:

        def ask(*fields: str) -> str:
            assert process.stdout
            print(" ||| ".join(field.replace("|||", " ") for field in fields), file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        lines = [ask("SCORE", *clip, hypothesis) for hypothesis, clip in zip(hypotheses, references, strict=True)]
        return np.array([line.split() for line in lines], float).reshape(len(lines), 23)
