"""CompressionService. It needs no state, so it calls the codec directly."""

from eigengate.factor import codec
from eigengate.factor.codec import Factorization
from eigengate.factor.nmf import Solver
from eigengate.server.api.convert import Enumeration
from eigengate.server.api.service import Service, Work
from eigengate.server.call import Call
from eigengate.server.errors import invalid
from eigengate.store.records.keys import Scope
from eigengate.v1 import compression_pb2 as pb
from eigengate.v1 import gallery_pb2
from eigengate.vision import pictures
from eigengate.vision.errors import TransparencyError

service = Service(pb.DESCRIPTOR)

_DEFAULT_SIDE, _LONGEST_SIDE = 1280, 4096
_METHODS = Enumeration(Factorization, gallery_pb2.Method.DESCRIPTOR)
_SOLVERS = Enumeration(Solver, gallery_pb2.Solver.DESCRIPTOR)


@service.rpc(Scope.IDENTIFY, Scope.ENROL, work=Work.COMPRESSING, confines_itself=True)
def compress(call: Call, request: pb.CompressRequest) -> pb.CompressResponse:
    if not (target := request.WhichOneof("target")):
        raise invalid("give one of rank, psnr and max_bytes")
    solver = _SOLVERS.member(request.solver or gallery_pb2.SOLVER_HALS)
    method = _METHODS.member(request.method or gallery_pb2.METHOD_SVD)
    width, height = pictures.size(request.image)
    codec.check_size(height, width)
    try:
        picture = pictures.decode(request.image, flatten=False)
    except TransparencyError as error:
        raise invalid(f"{error}; put it on a background first", "TRANSPARENT_PICTURE") from error
    small = codec.compress(
        picture.pixels,
        method,
        solver=solver,
        checkpoint=call.checkpoint,
        **{target: getattr(request, target)},
    )
    return pb.CompressResponse(
        **vars(small), psnr=small.psnr, width=picture.width, height=picture.height
    )


@service.rpc(Scope.IDENTIFY, Scope.ENROL, work=Work.COMPRESSING, confines_itself=True)
def decompress(call: Call, request: pb.DecompressRequest) -> pb.DecompressResponse:
    pixels = codec.decompress(request.data, checkpoint=call.checkpoint)
    return pb.DecompressResponse(image=pictures.png(pixels))


@service.rpc(Scope.IDENTIFY, Scope.ENROL, work=Work.ENROLLING, confines_itself=True)
def convert(_: Call, request: pb.ConvertRequest) -> pb.ConvertResponse:
    if not 0 <= request.longest <= _LONGEST_SIDE:
        raise invalid(f"longest must be from 1 to {_LONGEST_SIDE:,}, not {request.longest}")
    picture = pictures.decode(request.image, request.longest or _DEFAULT_SIDE)
    image = pictures.png(picture.pixels)
    return pb.ConvertResponse(image=image, width=picture.width, height=picture.height)
