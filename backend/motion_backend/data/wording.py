"""Turns one command ("kick a ball") into the ways that people write it."""

import random
import re

_SUBJECTS = ("a person", "a man", "someone", "the character", "a woman", "the person", "he", "she", "a figure")
_TAGS = ("loop", "animation", "now", "motion", "action", "clip", "here")
_TAILS = ("for a moment", "in an empty room", "for a while", "without a pause", "as the scene begins", "naturally")
_LEADS = ("a girl starts to", "make the character", "the actor begins to", "a lady decides to", "the hero has to")
# So that the model learns which words of a sentence say nothing about the motion.
_PEOPLE = (
    "a farmer,the nurse,a pirate,our heroine,the detective,a waiter,a young mother,the captain,a stranger,an engineer,"
    "the wizard,a postman,my brother,the princess,a cowboy,the npc,a tall man,the villain,a baker,a little kid,an elf,"
    "the avatar,somebody,a sailor,the mannequin,a businesswoman,this guy,a human,the samurai,a pilot,the queen"
)
_SETTINGS = (
    "in the kitchen,on the stage,near the window,in the park,at the station,by the river,in front of the house,outside,"
    "in the forest,at the party,on the beach,for the director,in the rain,at night,during the game,beside the car,"
    "in the hallway,as everyone watches,in the town square,after lunch,at work,for no reason,in the castle,at the gym,"
    "while the music plays,next to a friend,on the bridge,in the morning,once more"
)
_DOUBLED = {"run", "jog", "sit", "hop", "skip", "spin", "stop", "step", "get", "put", "set", "jab", "hit", "dig", "mop"}
_DOUBLED |= {"clap", "trot", "drag", "plod", "strut", "flip", "squat", "drop", "trip", "slip", "grab", "chat", "sob"}
_DOUBLED |= {"shrug", "rub", "spar", "chop", "stir", "flap", "swim", "scan", "skid", "flag", "begin", "sidestep"}
_OPPOSITES = {"left": "right", "right": "left", "clockwise": "counterclockwise", "counterclockwise": "clockwise"}


def wordings(command: str) -> list[str]:
    """Short forms and sentences, repeating forms where needed. "=" marks a phrase with no verb."""
    if command.startswith("="):
        return [command[1:]] * 6
    verb = command.split()[0].rstrip(",")
    rest = command[len(verb) :]
    clipped = re.sub(r" (the|their|a|an)\b", "", command)
    first, second, third = (_SUBJECTS[(len(command) + step) % len(_SUBJECTS)] for step in (0, 2, 5))
    tag, tail, lead = (options[sum(command.encode()) % len(options)] for options in (_TAGS, _TAILS, _LEADS))
    present = _third_person(verb) + re.sub(r"\b(and|then) (?!out|knees|left|right|down)(\w+)", _conjugated, rest)
    rng, ongoing = random.Random(command), f"is {_gerund(verb)}{rest}"
    scenes = [
        f"{rng.choice(_PEOPLE.split(','))} {doing} {rng.choice(_SETTINGS.split(','))}"
        for doing in (present, present, ongoing)
    ]
    return [
        *(scene.replace("their", rng.choice(["his", "her"])) for scene in scenes),
        *(command, command, command, clipped, _gerund(verb) + rest),
        *(f"a person {present}", f"{first} {present}", f"{second} {present}", f"{third} is {_gerund(verb)}{rest}"),
        *(f"{clipped} {tag}", " ".join([*clipped.split()[1:], verb]) if len(clipped.split()) == 2 else clipped),
        *(f"the man {present} {tail}".replace("their", "his"), f"{lead} {command}".replace("their", "her")),
    ]


def while_standing(command: str) -> list[str]:
    """For an action on the spot, which "stand and" must not turn into an idle."""
    if command.startswith(("=", "stand")):
        return []
    verb, space, rest = command.partition(" ")
    return [
        f"stand and {command}",
        f"stand still and {command}",
        f"a person stands and {_third_person(verb)}{space}{rest}",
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
