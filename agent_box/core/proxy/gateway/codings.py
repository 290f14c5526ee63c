"""Undoes a `Content-Encoding` as the bytes come, in pieces of a bounded size. No I/O."""

import sys
import zlib
from collections.abc import Callable, Iterator

PIECE_BYTES = 256 * 1024

Decode = Callable[[bytes], Iterator[bytes]]


def decoder(coding: str) -> Decode:
    """Raises `ValueError` for an unknown coding, and its result does for damaged bytes."""
    match coding.strip().lower():
        case "" | "identity":
            return lambda data: iter([data])
        case "gzip" | "x-gzip" | "deflate":
            return _zlib()
        case "br":
            return _brotli()
        case "zstd":
            return _zstd()
    raise ValueError(coding)


def decode_whole(coding: str, data: bytes, most: int) -> bytes:
    """Raises `ValueError`, also if there are more than `most` bytes."""
    whole = bytearray()
    for piece in decoder(coding)(data):
        whole += piece
        if len(whole) > most:
            raise ValueError("too large")
    return bytes(whole)


def _zlib() -> Decode:
    either_header = zlib.MAX_WBITS | 32
    stream = zlib.decompressobj(either_header)

    def decode(data: bytes) -> Iterator[bytes]:
        nonlocal stream
        piece = b""
        while data or (len(piece) == PIECE_BYTES and not stream.eof):
            stream = zlib.decompressobj(either_header) if stream.eof else stream
            try:
                piece = stream.decompress(data, PIECE_BYTES)
            except zlib.error as error:
                raise ValueError from error
            data = stream.unused_data if stream.eof else stream.unconsumed_tail
            yield piece

    return decode


def _brotli() -> Decode:
    import brotli  # type: ignore[import-untyped]

    stream = brotli.Decompressor()

    def decode(data: bytes) -> Iterator[bytes]:
        try:
            while piece := stream.process(data, output_buffer_limit=PIECE_BYTES):
                data = b""
                yield piece
        except brotli.error as error:
            raise ValueError from error

    return decode


def _zstd() -> Decode:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    stream = zstd.ZstdDecompressor()

    def decode(data: bytes) -> Iterator[bytes]:
        nonlocal stream
        while data or not (stream.needs_input or stream.eof):
            stream = zstd.ZstdDecompressor() if stream.eof else stream
            try:
                piece = stream.decompress(data, PIECE_BYTES)
            except zstd.ZstdError as error:
                raise ValueError from error
            data = stream.unused_data if stream.eof else b""
            yield piece

    return decode
