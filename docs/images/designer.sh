#!/bin/sh
# Makes designer.png: the real window, on the built-in scenes.
set -eu
cd "$(dirname "$0")/../.."
if [ "${1:-}" != --in-xvfb ]; then
    cargo build
    exec xvfb-run -a -s '-screen 0 2160x1290x24' sh docs/images/designer.sh --in-xvfb
fi

WINIT_X11_SCALE_FACTOR=1.5 "${CARGO_TARGET_DIR:-target}/debug/pasteup" example:imagenet &
designer=$!
trap 'kill $designer' EXIT
window=$(timeout 60 xdotool search --sync --onlyvisible --name 'pasteup$')
sleep 5
xdotool mousemove --window "$window" 1190 380 sleep 0.5 click 1 sleep 0.5
xdotool mousemove --window "$window" 800 1275
sleep 4
import -window "$window" -strip docs/images/designer.png
