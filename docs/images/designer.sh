#!/bin/sh
# Makes the pictures in this folder: the real window, on the built-in scenes.
set -eu
cd "$(dirname "$0")/../.."
if [ "${1:-}" != --in-xvfb ]; then
    cargo build
    exec xvfb-run -a -s '-screen 0 2160x1290x24' sh docs/images/designer.sh --in-xvfb
fi

pasteup=${CARGO_TARGET_DIR:-target}/debug/pasteup
scratch=$(mktemp -d)
designer=
trap 'kill $designer; rm -r "$scratch"' EXIT

open() {
    if [ -n "$designer" ]; then
        kill "$designer"
        wait "$designer" || true
    fi
    WINIT_X11_SCALE_FACTOR=1.5 "$pasteup" "$1" &
    designer=$!
    window=$(timeout 60 xdotool search --sync --onlyvisible --name 'pasteup$')
    xdotool windowfocus "$window" sleep 10
}

# Positions are in points, on a window of 1440×860.
point() {
    xdotool mousemove --window "$window" $(($1 * 3 / 2)) $(($2 * 3 / 2)) sleep 1
}

click() {
    point "$1" "$2"
    xdotool click 1 sleep 3
}

publish() {
    convert "$scratch/shot.png" -strip -quality 88 -define webp:use-sharp-yuv=1 "docs/images/$1.webp"
}

shoot() {
    sleep 4
    import -window "$window" "$scratch/shot.png"
    publish "$1"
}

open example:mosaic
click 860 102
point 500 850
shoot designer

click 180 63
xdotool key --delay 1000 Right Right Right Right Right
point 850 580
shoot layout

open example:collage
click 180 63
click 790 793
click 947 815
point 240 450
xdotool mousedown 1
point 220 480
point 189 560
shoot layout-editing
xdotool mouseup 1

"$pasteup" layout example:mosaic --node mosaic --coverage --out "$scratch/shot.png"
publish coverage
