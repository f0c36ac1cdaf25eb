"""Makes the files beside it, the pixels that Pillow or tifffile reads from each, and their list.

pip install pillow tifffile imagecodecs && python make.py
"""

import io
import shutil
import struct
import zlib
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image, ImageOps, PngImagePlugin

HERE = Path(__file__).parent
MODES = {"Rgb": "RGB", "Rgba": "RGBA", "Gray": "L"}
DTYPES = {
    "uint8": "U8",
    "uint16": "U16",
    "int16": "I16",
    "int32": "I32",
    "int64": "I64",
    "float32": "F32",
}
XMP = '<x:xmpmeta><rdf:Description tiff:Orientation="8"/></x:xmpmeta>'

# Odd sides end rows inside a byte, and leave parts of tiles and of JPEG blocks.
y, x = np.mgrid[:19, :21]
BANDS = np.dstack([x * 12, y * 13, x * y * 7, 255 - x * 9 - y * 3, x ^ y]).astype(np.uint8)
RGB, RGBA = Image.fromarray(BANDS[..., :3]), Image.fromarray(BANDS[..., :4])
PALETTE = RGB.quantize(13)
# Runs of more than 63 pixels have make-up codes.
FAX = Image.fromarray(np.hstack([x * y % 7 < 3, np.repeat(x > y, 9, axis=1)]))

cases: list[str] = []
known: dict[bytes, str] = {}


def add(name: str, file: bytes, output_type: str, pixels: np.ndarray) -> None:
    """Lists one decode of a file. Equal pixels are stored once."""
    (HERE / "files" / name).write_bytes(file)
    np.save(array := io.BytesIO(), np.ascontiguousarray(np.atleast_3d(pixels)))
    stem = known.setdefault(array.getvalue(), f"{name.replace('.', '-')}-{output_type.lower()}")
    (HERE / "pixels" / f"{stem}.npy").write_bytes(array.getvalue())
    arguments = f"output_type: {output_type}, dtype: {DTYPES[pixels.dtype.name]}"
    cases.append(f'    case!("{name}", "{arguments}", "{stem}"),\n')


def read_by_pillow(name: str, file: bytes, output_types: str = "Rgb") -> None:
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
    for output_type in output_types.split():
        add(
            name,
            file,
            output_type,
            np.array(image.convert(MODES[output_type]) if output_type in MODES else image),
        )


def saved(name: str, image: Image.Image, **options: object) -> bytes:
    image.save(file := io.BytesIO(), Image.registered_extensions()[Path(name).suffix], **options)
    return file.getvalue()


def pillow(name: str, image: Image.Image, output_types: str = "Rgb", **options: object) -> None:
    read_by_pillow(name, saved(name, image, **options), output_types)


def written(array: np.ndarray, **options: object) -> bytes:
    tifffile.imwrite(file := io.BytesIO(), array, metadata=None, **options)
    return file.getvalue()


def bands(
    name: str, array: np.ndarray, output_type: str = "Any", dtype: str = "", **options: object
) -> None:
    """Written and read by tifffile. With `planarconfig="contig"` the array is HWC, and else CHW or HW."""
    file = written(array, **{"photometric": "minisblack", **options})
    pixels = tifffile.imread(io.BytesIO(file))
    if pixels.ndim == 3 and options.get("planarconfig") != "contig":
        pixels = np.moveaxis(pixels, 0, 2)
    add(name, file, output_type, pixels.astype(dtype or array.dtype))


def make_common_formats() -> None:
    pillow("420.jpg", RGB)
    pillow("progressive.jpg", RGB, progressive=True, subsampling="4:2:2")
    pillow("progressive-restarts.jpg", RGB, progressive=True, restart_marker_rows=1)
    pillow("progressive-grey.jpg", RGB.convert("L"), "Rgb Gray", progressive=True)
    pillow("cmyk.jpg", RGB.convert("CMYK"))
    pillow("rgba.png", RGBA, "Rgb Rgba Gray")
    pillow("palette.png", PALETTE, "Rgba Index", transparency=2)
    pillow("palette.bmp", PALETTE, "Rgb Index")
    pillow("palette.gif", PALETTE, "Rgba Index", transparency=2, interlace=True)
    pillow("animated.gif", PALETTE, save_all=True, append_images=[PALETTE.rotate(90)])
    pillow("lossy.webp", RGBA, "Rgba Rgb")
    pillow("lossy-opaque.webp", RGB, "Rgb Rgba Gray", quality=40)
    pillow(
        "animated.webp", RGBA, "Rgba", lossless=True, save_all=True, append_images=[RGB.rotate(90)]
    )


def make_pnms() -> None:
    pillow("raw.ppm", RGB, "Rgb Gray")
    pillow("raw.pgm", RGB.convert("L"), "Rgb Index")
    pillow("raw.pbm", RGB.convert("1"), "Gray")
    deep = (x * y * 181).astype(np.uint16)
    add("16-bits.pgm", saved("a.pgm", Image.fromarray(deep)), "Any", deep)
    # Pillow writes neither text nor other maxima. With 6 and 1000, some values are ties in 8 bits.
    for name, kind, maximum, samples in [
        ("plain.pbm", 1, "", x * y % 3 // 2),
        ("plain.pgm", 2, "6", x * y % 7),
        ("plain.ppm", 3, "255", BANDS[..., :3]),
    ]:
        rows = "# a row\n".join(" ".join(map(str, row.flat)) + "\n" for row in samples)
        read_by_pillow(name, f"P{kind}\n# size\n21\t19\r\n{maximum}\n{rows}".encode())
    samples = (np.dstack([x * 50, y * 50, x * y]) % 1001).astype(">u2")
    read_by_pillow("1000-levels.ppm", b"P6 21 19 1000\n" + samples.tobytes())


def make_orientations() -> None:
    exif = Image.Exif()
    exif[274] = 6
    prefixed = exif.tobytes()
    for suffix in ["jpg", "webp"]:
        pillow(f"exif.{suffix}", RGB, exif=exif, xmp=XMP.encode(), lossless=True)
        pillow(f"xmp.{suffix}", RGB, xmp=XMP.encode(), lossless=True)
    pillow("exif-prefix.webp", RGB, exif=b"Exif\0\0" + prefixed, lossless=True)
    stripped = bytearray(saved("a.webp", RGB, xmp=b"<x/>", lossless=True))
    stripped[20] |= 8  # The flag for EXIF.
    read_by_pillow("exif-stripped.webp", bytes(stripped))
    pillow("exif.tif", RGB, exif=exif)
    for name, keyword, text in [
        (
            "raw-profile.png",
            "Raw profile type exif",
            f"\nexif\n{len(prefixed):8}\n{prefixed.hex()}\n",
        ),
        ("xmp.png", "XML:com.adobe.xmp", PngImagePlugin.iTXt(XMP)),
    ]:
        info = PngImagePlugin.PngInfo()
        info.add_text(keyword, text, zip=True)
        pillow(name, RGB, pnginfo=info)
    png, chunk = saved("a.png", RGB), b"eXIf" + prefixed[6:]
    chunk = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    read_by_pillow("late-exif.png", png[:-12] + chunk + png[-12:])


def make_tiffs_by_pillow() -> None:
    for compression in ["packbits", "tiff_adobe_deflate", "lzma", "zstd"]:
        pillow(f"{compression.split('_')[-1]}.tif", RGB, compression=compression, strip_size=500)
    pillow("lzw-low-bit-first.tif", RGB, compression="tiff_lzw", tiffinfo={266: 2, 317: 2})
    pillow("jpeg-rgb.tif", RGB, compression="jpeg", strip_size=500)
    pillow("jpeg-gray-alpha.tif", RGBA.convert("LA"), "Any", compression="jpeg")
    pillow("ycbcr.tif", RGB.convert("YCbCr"), compression="tiff_lzw")
    pillow("cmyk.tif", Image.frombytes("CMYK", RGBA.size, RGBA.tobytes()))
    pillow("palette.tif", PALETTE, "Rgb Index")
    translucent = PALETTE.convert("PA")
    translucent.putalpha(RGBA.getchannel("A"))
    pillow("palette-alpha.tif", translucent, "Rgba")
    pillow("fax-huffman.tif", FAX, compression="tiff_ccitt")
    pillow("fax3.tif", FAX, compression="group3")
    pillow("fax3-2d.tif", FAX, compression="group3", tiffinfo={292: 5, 266: 2})
    pillow("fax4.tif", FAX, compression="group4", tiffinfo={262: 0}, strip_size=200)
    pillow("int32.tif", Image.fromarray((x * y * 999 - 70000).astype(np.int32)), "Any Index")
    pillow("float.tif", Image.fromarray((x * 1.5 - y).astype(np.float32)), "Any")


def make_tiffs_by_tifffile() -> None:
    planes, tile = np.moveaxis(BANDS, 2, 0), (16, 16)
    read_by_pillow("jpeg-ycbcr.tif", written(BANDS[..., :3], compression="jpeg", tile=tile))
    read_by_pillow(
        "tiled-planar.tif",
        written(planes[:3], photometric="rgb", planarconfig="separate", tile=tile),
    )
    read_by_pillow(
        "associated-alpha.tif", written(np.array(RGBA.convert("RGBa")), extrasamples=[1]), "Rgba"
    )
    read_by_pillow("min-is-white.tif", written(planes[0], photometric="miniswhite"))
    bands(
        "rgb-infrared.tif",
        BANDS[..., :4],
        photometric="rgb",
        planarconfig="contig",
        extrasamples=[0],
    )
    bands(
        "webp.tif",
        BANDS[..., :3],
        photometric="rgb",
        planarconfig="contig",
        compression="webp",
        tile=tile,
    )
    bands("5-bands.tif", BANDS, planarconfig="contig", bigtiff=True, byteorder=">", rowsperstrip=4)
    bands("5-pages.tif", planes, compression="lzw")
    bands("12-bits.tif", (x * y * 11).astype(np.uint16), "Index", bitspersample=12)
    bands("int8.tif", (x * 6 - y * 7).astype(np.int8), "Index", "int16")
    bands("int64.tif", (x - y).astype(np.int64) * 2**55 + 1, compression="zstd")
    signed = planes[:2].astype(np.int16) * 99 - 9000
    bands(
        "int16.tif",
        signed,
        planarconfig="separate",
        compression="zlib",
        predictor=True,
        byteorder=">",
    )
    floats = BANDS[..., :2] / 7 - 20
    for dtype in ["float16", "float64"]:
        options = {"planarconfig": "contig", "compression": "zlib", "predictor": True, "tile": tile}
        bands(f"{dtype}.tif", floats.astype(dtype), "Any", "float32", **options)
    tiles = iter([planes[0, :16, :16], None, None, planes[1, :16, :16]])
    file = written(
        tiles, shape=x.shape, dtype="uint8", tile=tile, extratags=[(42113, "s", 0, "7", True)]
    )
    add("sparse.tif", file, "Any", tifffile.imread(io.BytesIO(file)))
    with tifffile.TiffWriter(pyramid := io.BytesIO()) as writer:
        for page, kind in [(planes[0], 0), (planes[0, ::2, ::2], 1), (planes[1], 0)]:
            writer.write(page, subfiletype=kind, metadata=None)
    add("pages-and-overview.tif", pyramid.getvalue(), "Any", BANDS[..., :2])


if __name__ == "__main__":
    for folder in [HERE / "files", HERE / "pixels"]:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
    make_common_formats()
    make_pnms()
    make_orientations()
    make_tiffs_by_pillow()
    make_tiffs_by_tifffile()
    versions = f"Pillow {Image.__version__} and tifffile {tifffile.__version__}"
    (HERE / "cases.rs").write_text(
        f"// Written by make.py, with {versions}.\n&[\n{''.join(cases)}]\n"
    )
