"""gRPC's health service. It needs no key, so it has threads of its own that no caller can keep."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from grpc_health.v1 import health
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse

from eigengate.server.admission.arrivals import Arrivals
from eigengate.server.call import Services
from eigengate.store.polling import Loop


class Health:
    """While `upkeep` runs, watchers learn when the database goes away or comes back."""

    def __init__(self, services: Services, names: Sequence[str]) -> None:
        self._services, self._names = services, ["", *names]
        self._servicer, self._arrivals = health.HealthServicer(), Arrivals(patience=0)
        self._was_ready: bool | None = None
        self._update()
        self.upkeep = Loop("health", self._update, 1)
        self.stop = self._servicer.enter_graceful_shutdown

    def handler(self) -> grpc.GenericRpcHandler:
        def check(requests: Iterator[Any], context: grpc.ServicerContext) -> Any:
            request = self._received(requests, context)
            self._update()
            return self._servicer.Check(request, context)

        def watch(requests: Iterator[Any], context: Any, send: Callable[[Any], None]) -> Any:
            return self._servicer.Watch(self._received(requests, context), context, send)

        pool = ThreadPoolExecutor(Arrivals.ROOM + 8, "health")
        vars(check).update(experimental_thread_pool=pool)
        vars(watch).update(experimental_thread_pool=pool, experimental_non_blocking=True)
        coders = HealthCheckRequest.FromString, HealthCheckResponse.SerializeToString
        handlers: dict[str, grpc.RpcMethodHandler[Any, Any]] = {
            "Check": grpc.stream_unary_rpc_method_handler(check, *coders),
            "Watch": grpc.stream_stream_rpc_method_handler(watch, *coders),
        }
        return grpc.method_handlers_generic_handler(health.SERVICE_NAME, handlers)

    def _received(self, requests: Iterator[Any], context: grpc.ServicerContext) -> Any:
        self._services.readiness.was_asked = True
        return self._arrivals.receive(lambda: next(requests, HealthCheckRequest()), context.cancel)

    def _update(self) -> None:
        if (ready := not self._services.readiness.obstacle()) != self._was_ready:
            self._was_ready = ready
            status = HealthCheckResponse.SERVING if ready else HealthCheckResponse.NOT_SERVING
            for name in self._names:
                self._servicer.set(name, status)
