"""Options that only the command line sets."""

from functools import partial

from typer import Option

# `options.grouped` gives a variable to each field that names none, and a stray EIGENGATE_MODE must
# not change a door. No variable has an empty name.
typed_option = partial(Option, envvar=[""], show_envvar=False)
