"""Starter programs: each parses, validates and prints, and leaves the nine stages unimplemented."""

LANGUAGES = ("python", "javascript", "java", "cpp")


def read_starter(language: str) -> str:
    from importlib.resources import read_text

    return read_text(__name__, f"{language}.txt", encoding="utf-8")
