#!/bin/sh
# Builds a three-page report, and writes showcase.docx and showcase.pdf to the current folder.
set -eu

session=$(docworker create)
docworker edit "$session" --ops "$(dirname "$0")/showcase.json"
docworker edit "$session" --track Legal --replace "24 months" "18 months"
docworker export "$session" showcase.docx
docworker export "$session" showcase.pdf
docworker close "$session"
