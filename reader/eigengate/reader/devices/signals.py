"""What a card reader's light and buzzer tell the person at the door.

Many readers have only red, green and amber. Each signal ends by itself, and the light then goes
back to whatever the panel set.
"""

from enum import Enum

from osdp import Command, LEDColor, TemporaryLEDControlCode, commands

_RED, _GREEN, _AMBER, _DARK = LEDColor.Red, LEDColor.Green, LEDColor.Amber, LEDColor.Black


def _light(on: LEDColor, off: LEDColor, blink: int, lasts: int) -> Command:
    """Times are in tenths of a second, as in OSDP."""
    times = {"on_count": blink, "off_count": blink, "timer_count": lasts}
    params = commands.TemporaryLEDParams(
        control_code=TemporaryLEDControlCode.Set, on_color=on, off_color=off, **times
    )
    return commands.LED(temporary=params)


def _beeps(count: int, length: int = 1) -> Command:
    return commands.Buzzer(on_count=length, off_count=1, rep_count=count)


class Signal(Enum):
    WAIT = (_light(_AMBER, _AMBER, 1, 50),)
    LOOK = (_light(_AMBER, _DARK, 2, 50), _beeps(1))
    TURN_HEAD = (_light(_AMBER, _GREEN, 3, 60), _beeps(2))
    DENIED = (_light(_RED, _RED, 1, 20), _beeps(3))
    OPEN = (_light(_GREEN, _GREEN, 1, 20),)
    # It is repeated for as long as the outage lasts. A card that it keeps out gets the long tone.
    OFFLINE = (_light(_RED, _AMBER, 5, 60),)
    OUT_OF_ORDER = (*OFFLINE, _beeps(1, 10))
    NONE = (
        commands.LED(
            temporary=commands.TemporaryLEDParams(control_code=TemporaryLEDControlCode.Cancel)
        ),
    )
