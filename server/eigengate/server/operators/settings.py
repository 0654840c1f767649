"""The file that `--oidc` names: the provider, and what each of its groups may do."""

import ipaddress
import os
import tomllib
from collections.abc import Collection
from functools import reduce
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field, ValidationError, model_validator

from eigengate.store.records.keys import Scope

_SECRET = "EIGENGATE_OIDC_CLIENT_SECRET"


def _protected(url: str) -> str:
    parts = urlsplit(url)
    host = parts.hostname or ""
    if parts.scheme == "https" and host:
        return url
    is_address = ":" in host or host.replace(".", "").isdigit()
    is_local = ipaddress.ip_address(host).is_loopback if is_address else host == "localhost"
    if parts.scheme != "http" or not is_local:
        raise ValueError("must begin with https://, or with http:// on loopback")
    return url


Url = Annotated[str, AfterValidator(_protected)]
# An empty list would mean all of them to a key.
Limit = Annotated[frozenset[str], Field(min_length=1, max_length=100)]


class Rights(BaseModel, frozen=True, extra="forbid"):
    """As a key's. A limit that is left out means all."""

    scopes: Annotated[frozenset[Scope], Field(min_length=1)]
    galleries: Limit = frozenset()
    doors: Limit = frozenset()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.doors and self.scopes != {Scope.AUDIT}:
            raise ValueError("only a group whose one scope is audit is limited to doors")
        return self

    def joined(self, other: Self) -> Self:
        """With the other's too, if one key can hold both and no more."""
        differing = [name for name, value in self if value != getattr(other, name)]
        if len(differing) != 1:
            return self
        ours, theirs = (getattr(one, differing[0]) for one in (self, other))
        return self.model_copy(update={differing[0]: ours and theirs and ours | theirs})


class Settings(BaseModel, frozen=True, extra="forbid"):
    issuer: Url
    client_id: str
    client_secret: str = Field(default_factory=lambda: os.environ.get(_SECRET, ""), repr=False)
    console_url: Url
    scope: str = "openid profile email offline_access"
    groups_claim: str = "groups"
    recheck_seconds: Annotated[int, Field(ge=3, le=3600)] = 300
    groups: Annotated[dict[str, Rights], Field(min_length=1)]

    @classmethod
    def read(cls, file: Path) -> Self:
        """Raises a ValueError that quotes no value, since one is a secret."""
        try:
            return cls.model_validate(tomllib.loads(file.read_text("utf-8-sig")))
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, x['loc']))}: {x['msg']}" for x in error.errors())
            raise ValueError("; ".join(faults)) from None

    def rights_of(self, groups: Collection[str]) -> Rights | None:
        """Those of the first of these groups in the file, joined with the later ones'."""
        own = [rights for group, rights in self.groups.items() if group in groups]
        return reduce(Rights.joined, own) if own else None
