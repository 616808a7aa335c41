#!/usr/bin/env bash
# Installs the Debian fonts of recipes/nrtr-en.toml and links them into folders of DIR: common (the
# shapes of most signs and receipts), other, print (pages and screens), everyday and cjk.
set -euo pipefail
target=${1:?usage: collect-fonts.sh DIR}

common=(liberation2 texgyre dejavu-core bebas-neue league-spartan clear-sans crosextra-carlito
  roadgeek adf-gillius adf-universalis adf-switzera opendin)
other=(urw-base35 adf-{accanthis,baskervald,berenis,ikarius,irianis,mekanus,oldania,romande}
  adf-{tribun,verana} dejavu-extra freefont-ttf league-mono comic-neue crosextra-caladea inter
  b612 national-park routed-gothic ocr-a ocr-b dseg dotgothic16 courier-prime hack jetbrains-mono
  anonymous-pro go oxygen manrope sora beteckna tiresias linuxlibertine gnutypewriter 3270
  osifont eurofurence tuffy dustin)
print=(liberation2 dejavu-core texgyre crosextra-{carlito,caladea} freefont-ttf inter
  roboto-unhinted open-sans lato cantarell noto-core noto-mono lmodern paratype ebgaramond
  sil-charis vollkorn oldstandard linuxlibertine firacode inconsolata hack jetbrains-mono
  courier-prime ocr-b)
cjk=(wqy-microhei wqy-zenhei arphic-uming ipafont-gothic ipafont-mincho nanum)
# These faces draw symbols, or shapes that are not legible, at the letters' code points.
not_text='D050000L|StandardSymbols|Math|DSEGWeather|DSEG7|Biolinum_K|Libertine_I|Arrows|Icons'
not_text+='|-math|OCRB[EFLSX]|Initials'
# Weights and sizes that running text seldom has, and Noto's faces for other scripts.
not_print='Thin|Hair|Extra|Black|Heavy|Display|[sS]emi[bB]old|Caption|chorus|lm[a-z]*(5|6|7|8|9|17)-'
not_print+='|lm(romandunh|romanunsl|romanslant|monoslant|monoprop|sansquot)|Noto(?!(Sans|Serif|SansMono)-)'

link_fonts() {
  local folder=$target/$1 unwanted=$2
  shift 2
  apt-get install -y --no-install-recommends "${@/#/fonts-}"
  mkdir -p "$folder"
  dpkg -L "${@/#/fonts-}" | grep -E '\.(otf|ttf|ttc)$' | grep -vP "$unwanted" |
    xargs -d '\n' ln -sf -t "$folder"
}

link_fonts common "$not_text" "${common[@]}"
link_fonts other "$not_text" "${other[@]}"
link_fonts print "$not_text|$not_print" "${print[@]}"
link_fonts cjk "$not_text" "${cjk[@]}"
# The faces of most documents and screens, which the recipe weighs more.
mkdir -p "$target/everyday"
cp -Pf "$target"/print/{Liberation*,DejaVu*,Roboto-Regular*,NotoS*-Regular*,Carlito-R*,OCRB.*} \
  "$target"/print/{Inter-Regular*,OpenSans-Regular*,lmroman10-regular*} "$target/everyday"
