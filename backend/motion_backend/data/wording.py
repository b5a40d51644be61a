"""Turns one command ("kick a ball") into the ways that people write it."""

import re

_SUBJECTS = ("a person", "a man", "someone", "the character", "a woman", "the person", "he", "she", "a figure")
_TAGS = ("loop", "animation", "now", "motion", "action", "clip", "here")
_TAILS = ("for a moment", "in an empty room", "for a while", "without a pause", "as the scene begins", "naturally")
_LEADS = ("a girl starts to", "make the character", "the actor begins to", "a lady decides to", "the hero has to")
_DOUBLED = {"run", "jog", "sit", "hop", "skip", "spin", "stop", "step", "get", "put", "set", "jab", "hit", "dig", "mop"}
_DOUBLED |= {"clap", "trot", "drag", "plod", "strut", "flip", "squat", "drop", "trip", "slip", "grab", "chat", "sob"}
_DOUBLED |= {"shrug", "rub", "spar", "chop", "stir", "flap", "swim", "scan", "skid", "flag", "begin", "sidestep"}
_OPPOSITES = {"left": "right", "right": "left", "clockwise": "counterclockwise", "counterclockwise": "clockwise"}


def wordings(command: str) -> list[str]:
    """Short forms and sentences in equal number, repeating forms where needed. "=" marks a phrase with no verb."""
    if command.startswith("="):
        return [command[1:]] * 6
    verb = command.split()[0].rstrip(",")
    rest = command[len(verb) :]
    clipped = re.sub(r" (the|their|a|an)\b", "", command)
    first, second, third = (_SUBJECTS[(len(command) + step) % len(_SUBJECTS)] for step in (0, 2, 5))
    tag, tail, lead = (options[sum(command.encode()) % len(options)] for options in (_TAGS, _TAILS, _LEADS))
    present = _third_person(verb) + re.sub(r"\b(and|then) (?!out|knees|left|right|down)(\w+)", _conjugated, rest)
    return [
        *(command, command, clipped, _gerund(verb) + rest),
        *(f"a person {present}", f"{first} {present}", f"{second} {present}", f"{third} is {_gerund(verb)}{rest}"),
        *(f"{clipped} {tag}", " ".join([*clipped.split()[1:], verb]) if len(clipped.split()) == 2 else clipped),
        *(f"the man {present} {tail}".replace("their", "his"), f"{lead} {command}".replace("their", "her")),
    ]


def mirrored(text: str) -> str:
    return re.sub(rf"\b({'|'.join(_OPPOSITES)})\b", lambda word: _OPPOSITES[word[0]], text)


def _conjugated(match: re.Match[str]) -> str:
    return f"{match[1]} {_third_person(match[2])}"


def _third_person(verb: str) -> str:
    if verb in ("be", "have"):
        return {"be": "is", "have": "has"}[verb]
    if re.search(r"[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if re.search(r"(s|x|o|ch|sh)$", verb) else "s")


def _gerund(verb: str) -> str:
    if verb in ("lie", "die"):
        return verb[0] + "ying"
    if verb in _DOUBLED:
        return verb + verb[-1] + "ing"
    return re.sub(r"(?<=.[^eo])e$", "", verb) + "ing"
