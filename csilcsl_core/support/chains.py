"""The one grammar for typed names and arrows, in a network's lines and in the settings.

    text       statements, parted by semicolons or new lines     a -> b, c -> d; e -> f
    statement  chains, parted by commas                          a -> b, c -> d
    chain      words, joined by links                            a -> b
    word       any text without a mark, or in double quotes      "a, b"

Its users differ only in which marks they reserve. A setting names the columns of somebody's table,
such as `dose (mg)`, `CD4-` or `well #`, so it reserves few. A typed network makes up its own names,
so it can afford backward arrows and remarks.
"""

import re

Chain = list[str]
"""Word, link, word and so on, each as it was typed."""

# (?>...)++ and not (?:...)++, which runs past its end in Python before 3.11.5.
_QUOTED = r'"(?>[^"]|"")++"'
_SEPARATORS = (",", ";", "\n")


class Unreadable(ValueError):
    """The text breaks the grammar. The caller knows what to tell the user."""


class Grammar:
    """`links`, `reserved` and `remark` are regular expressions.

    A link joins two words. Other reserved marks may stand only in quotes. A remark is skipped.

    >>> Grammar(links="->").statements('a -> "b; c", d; e')
    [[['a', '->', '"b; c"'], ['d']], [['e']]]
    """

    def __init__(self, links: str, reserved: str = "(?!)", remark: str = "(?!)") -> None:
        self._link = re.compile(links)
        mark = rf"{links}|{reserved}|[,;\n]"
        word = rf'(?>{_QUOTED}|(?!{mark}|{remark})[^"])++'
        self._token = re.compile(rf'{remark}|(?P<mark>{mark}|(?!{_QUOTED})")|(?P<word>{word})')

    def statements(self, text: str) -> list[list[Chain]]:
        """Each statement's chains. Empty ones are left out."""
        statements: list[list[Chain]] = [[]]
        chain: Chain = []
        for token in self._token.finditer(f"{text}\n"):
            mark, word = token["mark"], (token["word"] or "").strip()
            after_word = len(chain) % 2 == 1
            if word and not after_word:
                chain.append(word)
            elif mark and after_word and self._link.fullmatch(mark):
                chain.append(mark)
            elif mark in _SEPARATORS and (after_word or not chain):
                if chain:
                    statements[-1].append(chain)
                if mark != ",":
                    statements.append([])
                chain = []
            elif mark or word:
                raise Unreadable
        return [chains for chains in statements if chains]


def unquoted(word: str) -> str:
    """The name that a word stands for. Quotes must enclose all of it, or be absent."""
    if re.fullmatch(_QUOTED, word):
        return word[1:-1].replace('""', '"')
    if '"' in word:
        raise Unreadable
    return word
