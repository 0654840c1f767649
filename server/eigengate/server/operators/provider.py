"""The OpenID provider. Authlib speaks the protocol, and checks each token."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration, OAuth2Mixin, OpenIDMixin
from authlib.integrations.httpx_client import OAuth2Client
from joserfc.errors import JoseError

from eigengate.server.errors import Unreachable, sign_in_refused
from eigengate.server.operators.settings import Settings

log = logging.getLogger(__name__)

_LEEWAY_SECONDS = 30
# What a later ID token must agree with.
_LASTING = "iss", "sub", "aud", "nonce", "auth_time"


class _Client(OAuth2Mixin, OpenIDMixin, BaseApp):
    client_cls = OAuth2Client


@dataclass(frozen=True)
class Identity:
    """`grant` is what `Provider.again` needs."""

    name: str
    groups: list[str]
    grant: dict[str, Any] = field(repr=False)


class Provider:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._issuer: Any = {"iss": {"values": [settings.issuer]}}
        self._client = _Client(
            FrameworkIntegration("oidc"),
            client_id=settings.client_id,
            client_secret=settings.client_secret or None,
            server_metadata_url=f"{settings.issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={"scope": settings.scope, "code_challenge_method": "S256", "timeout": 10},
        )

    def begin(self) -> dict[str, str]:
        """The `url` to send a browser to, with its `state`, `nonce` and `code_verifier`."""
        with _asking():
            return dict(self._client.create_authorization_url(self.settings.console_url))

    def redeem(self, code: str, begun: Mapping[str, str]) -> Identity:
        with _asking():
            token = self._client.fetch_access_token(
                self.settings.console_url, code=code, code_verifier=begun["code_verifier"]
            )
            claims = self._client.parse_id_token(
                token, begun["nonce"], self._issuer, leeway=_LEEWAY_SECONDS
            )
            if not claims:
                raise sign_in_refused("the provider sent no ID token")
            return self._identity(token, claims, {k: claims[k] for k in _LASTING if k in claims})

    def again(self, grant: Mapping[str, Any]) -> Identity:
        """As the provider sees them now."""
        if not (refresh_token := grant["refresh_token"]):
            raise sign_in_refused("the provider gave no refresh token")
        with _asking():
            token = self._client.fetch_access_token(
                grant_type="refresh_token", refresh_token=refresh_token, scope=grant["scope"]
            )
            claims = self._client.parse_refreshed_id_token(
                token, grant["claims"], self._issuer, leeway=_LEEWAY_SECONDS
            )
            renewed = {"refresh_token": refresh_token, "scope": grant["scope"], **token}
            return self._identity(renewed, claims or {}, grant["claims"])

    def _identity(self, token: Any, claims: Mapping[str, Any], lasting: Any) -> Identity:
        if self.settings.groups_claim not in claims:
            claims = {**self._client.userinfo(token={**token, "userinfo": lasting}), **claims}
        groups = claims.get(self.settings.groups_claim) or []
        # A renewal may ask for no scope that the provider left out.
        scope = token.get("scope") or self.settings.scope
        return Identity(
            str(claims.get("preferred_username") or claims.get("email") or lasting["sub"]),
            [str(one) for one in groups] if isinstance(groups, list) else [str(groups)],
            {"refresh_token": token.get("refresh_token"), "scope": scope, "claims": lasting},
        )


@contextmanager
def _asking() -> Iterator[None]:
    try:
        yield
    except (AuthlibBaseError, JoseError) as error:
        log.warning("sign-in refused", extra={"cause": str(error)})
        raise sign_in_refused(str(error)[:200]) from None
    except (httpx2.HTTPError, ValueError, LookupError, RuntimeError) as error:
        log.warning("provider unavailable", extra={"cause": repr(error)})
        message = "the sign-in provider does not answer as it should; see the server's log"
        raise Unreachable("PROVIDER_UNAVAILABLE", message) from None
