#!/usr/bin/env bash
# Installs the Debian fonts of recipes/nrtr-en.toml and links them into
# DIR/common (the shapes of most signs and receipts) and DIR/other.
set -euo pipefail
target=${1:?usage: collect-fonts.sh DIR}

common=(liberation2 texgyre dejavu-core bebas-neue league-spartan clear-sans crosextra-carlito
  roadgeek adf-gillius adf-universalis adf-switzera opendin)
other=(urw-base35 adf-{accanthis,baskervald,berenis,ikarius,irianis,mekanus,oldania,romande}
  adf-{tribun,verana} dejavu-extra freefont-ttf league-mono comic-neue crosextra-caladea inter
  b612 national-park routed-gothic ocr-a ocr-b dseg dotgothic16 courier-prime hack jetbrains-mono
  anonymous-pro go oxygen manrope sora beteckna tiresias linuxlibertine gnutypewriter 3270
  osifont eurofurence tuffy dustin)
# These faces draw symbols, or shapes that are not legible, at the letters' code points.
not_text='D050000L|StandardSymbols|Math|DSEGWeather|DSEG7|Biolinum_K|Libertine_I|Arrows|Icons|-math'

link_fonts() {
  local folder=$target/$1
  shift
  apt-get install -y --no-install-recommends "${@/#/fonts-}"
  mkdir -p "$folder"
  dpkg -L "${@/#/fonts-}" | grep -E '\.[ot]tf$' | grep -vE "$not_text" |
    xargs -d '\n' ln -sf -t "$folder"
}

link_fonts common "${common[@]}"
link_fonts other "${other[@]}"
