#!/bin/sh
# Makes the pictures in this folder, or those of the parts that are named: guide, mosaic, layout, collage, kernel, scan.
# They show the real window, on the built-in scenes.
set -eu
cd "$(dirname "$0")/../.."
if [ "${1:-}" != --in-xvfb ]; then
    # The cards show times.
    cargo build --release
    exec xvfb-run -a -s '-screen 0 2160x1290x24' sh docs/images/designer.sh --in-xvfb "$@"
fi
shift

images=$PWD/docs/images
PATH=$(realpath "${CARGO_TARGET_DIR:-target}/release"):$PATH
# Its name shows in the pictures.
project=/tmp/my-project
mkdir "$project"
designer=
trap 'close; rm -r "$project"' EXIT
cd "$project"
export XDG_CONFIG_HOME="$project/.home" XDG_STATE_HOME="$project/.home" WINIT_X11_SCALE_FACTOR=1.5
# Without a portal, the designer asks for paths itself.
export DBUS_SESSION_BUS_ADDRESS=disabled:

close() {
    if [ -n "$designer" ]; then
        kill "$designer"
        wait "$designer" || true
    fi
    designer=
    rm -rf .home
}

# An idle window uses no CPU, so this waits for all that the last input set off.
rest() {
    before=
    until [ "$before" = "$(cut -d ' ' -f 14,15 "/proc/$designer/stat")" ]; do
        before=$(cut -d ' ' -f 14,15 "/proc/$designer/stat")
        sleep 1
    done
}

open() {
    close
    pasteup "$@" &
    designer=$!
    window=$(timeout 60 xdotool search --sync --onlyvisible --name 'pasteup$')
    xdotool windowfocus "$window"
    point 720 18
}

# Positions are in points, on a window of 1440×860.
point() {
    xdotool mousemove --window "$window" $(($1 * 3 / 2)) $(($2 * 3 / 2))
    rest
}

click() {
    point "$1" "$2"
    xdotool click 1
    rest
}

press() {
    for key in "$@"; do
        xdotool key "$key"
        rest
    done
}

enter() {
    xdotool type "$1"
    rest
    press Return
}

palette() {
    press ctrl+k
    enter "$1"
}

publish() {
    name=$1
    shift
    convert shot.png "$@" -strip -quality 85 -define webp:use-sharp-yuv=1 "$images/$name.webp"
    rm shot.png
}

# What follows the name goes to ImageMagick.
shoot() {
    import -window "$window" shot.png
    publish "$@"
}

# The first 64 scenes, as class folders.
write_photos() {
    echo 'Graph(version: 1, outputs: {"images": "photo"}, nodes: {
        "files": FileReader(file_root: "builtin:scenes", random_shuffle: true),
        "photo": Decode(input: From("files"))})' > scenes.ron
    pasteup run scenes.ron --backend cpu --batches 4 --format png --out scenes
    sed -E 's/.*"n": ([0-9]+),.*"source": "(.*)\.jpg".*/\1 \2/' scenes/samples.jsonl |
        while read -r number name; do
            install -D "scenes/images/$(printf %06d "$number").png" "photos/$name.png"
        done
    rm -r scenes scenes.ron
}

guide() {
    write_photos
    open
    press ctrl+shift+o
    enter photos
    shoot start -resize 1440x

    # The wire from crop to tensor.
    click 671 290
    enter ColorJitter
    press f
    shoot tuning -resize 1440x

    press ctrl+e
    enter train.ron
    shoot export -gravity center -crop 1300x940+0+0 +repage -resize 867x

    press Escape ctrl+r
    shoot run -gravity center -crop 1000x740+0+0 +repage -resize 667x
}

mosaic() {
    open example:mosaic
    palette 'go to zoom'
    press plus plus
    shoot designer
}

layout() {
    open example:mosaic
    press i Right Right Right Right Right
    point 850 580
    shoot layout

    pasteup layout example:mosaic --node mosaic --coverage --out shot.png
    publish coverage
}

collage() {
    open example:collage
    press i
    click 790 793
    click 947 815
    point 240 450
    xdotool mousedown 1
    point 220 480
    point 189 560
    shoot layout-editing
    xdotool mouseup 1
}

kernel() {
    cp "$images/vignette.ron" .
    open vignette.ron
    palette 'go to vignette'
    shoot kernel -resize 1440x
}

# The scenes as a YOLO set, with a few faults.
scan() {
    pasteup run example:yolo-val --backend cpu --batches 1 --format yolo --out set
    echo '2 0.95 0.5 0.4 0.3' >> set/labels/000001.txt
    truncate -s 9000 set/images/000002.png
    head -n 1 set/labels/000004.txt > row && cat row >> set/labels/000004.txt
    echo '1 0.5 0.5 0 0.2' >> set/labels/000007.txt
    : > set/images/000009.png
    echo 'Graph(version: 1, outputs: {"images": "photo"}, nodes: {
        "files": YoloReader(path: "set"), "photo": Decode(input: From("files"))})' > set.ron
    open set.ron
    palette 'scan the data set'
    click 400 640
    point 720 18
    shoot scan -crop 1596x516+0+734 +repage -resize 1064x
}

[ $# -gt 0 ] || set -- guide mosaic layout collage kernel scan
for part in "$@"; do
    "$part"
done
