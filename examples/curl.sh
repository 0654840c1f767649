#!/bin/sh
# From nothing to a decision at a door, with curl alone. The key must be an admin's.
#
#   EIGENGATE_API_KEY=... examples/curl.sh PICTURE_TO_ENROL PICTURE_AT_THE_DOOR
set -eu

enrolled=$(base64 <"${1:?name a picture to enrol}")
seen=$(base64 <"${2:?name another picture of the same person}")
: "${EIGENGATE_API_KEY:?set it to an admin key}"
url=${EIGENGATE_URL:-http://127.0.0.1:8080}
settings=${GALLERY_SETTINGS:-'{}'}

# The body goes through a pipe, because a picture is too long for a command line.
call() {
    printf %s "$2" | tr -d '\n' | curl --silent --show-error --fail-with-body \
        --header "Authorization: Bearer $EIGENGATE_API_KEY" \
        --header 'Content-Type: application/json' \
        --data-binary @- --write-out '\n' "$url/eigengate.v1.$1"
}

call GalleryService/CreateGallery '{"gallery": "curl-example", "settings": '"$settings"'}'
call RecognitionService/Enroll \
    '{"gallery": "curl-example", "personId": "ada", "images": ["'"$enrolled"'"]}'
call RecognitionService/Identify '{"gallery": "curl-example", "image": "'"$seen"'"}'

call GalleryService/UpdatePerson \
    '{"gallery": "curl-example", "personId": "ada", "details": {"card": "0042"}}'
rules='{"everyone": true, "liveness": "LIVENESS_RULE_OFF"}'  # These pictures are photographs.
call DoorService/CreateDoor \
    '{"door": "curl-example", "gallery": "curl-example", "rules": '"$rules"'}'
call DoorService/Decide '{"door": "curl-example", "card": "0042", "frames": ["'"$seen"'"]}'
