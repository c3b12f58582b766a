---
description: The game's own benchmark on your maps, tick by tick. The game is not included.
parameters:
  game: {type: file, checksum: true, description: The headless archive or an installed bin/x64/factorio.}
  maps: {type: file, checksum: true, description: A saved game.}
  mods: {type: folder, default: "", description: The mods that the maps need.}
  ticks: {type: integer, least: 1, default: 260, description: Ticks in each run.}
  runs: {type: integer, least: 1, default: 10, description: Runs of each map in a trial.}
each: maps
needs:
  programs: {tar: tar, xz: {debian: xz-utils, redhat: xz, suse: xz}}
warmup: 0
repeats: 1
steps:
  linux:
    # With a data folder of its own it takes no other instance's lock, and writes nothing beside the game.
    prepare: |
      mkdir game data mods
      case $PARAM_GAME in
      *.tar | *.tar.*) tar -xf "$PARAM_GAME" -C game --strip-components=1 && ln -s game/bin/x64/factorio factorio ;;
      *) ln -s "$PARAM_GAME" factorio ;;
      esac
      [ -x factorio ] || { echo "$PARAM_GAME holds no bin/x64/factorio" >&2; exit 1; }
      [ -z "$PARAM_MODS" ] || cp -R "$PARAM_MODS/." mods
      printf '[path]\nread-data=__PATH__executable__/../../data\nwrite-data=%s\n' "$PWD/data" >config.ini
      # The headless build has no audio, and refuses the option that turns it off.
      if "$(readlink -f factorio)" --help | grep -q -e --disable-audio; then touch has-audio; fi
    run: |
      if [ -e has-audio ]; then set -- --disable-audio; else set --; fi
      exec "$(readlink -f factorio)" --config "$PWD/config.ini" --mod-directory "$PWD/mods" "$@" \
        --benchmark "$(readlink -f "$PARAM_MAPS")" --benchmark-ticks "$PARAM_TICKS" --benchmark-runs "$PARAM_RUNS" \
        --benchmark-verbose wholeUpdate
  windows:
    prepare: |
      $null = New-Item -ItemType Directory game, data, mods
      $game = Convert-Path -LiteralPath $env:PARAM_GAME
      if ($game -like '*.zip') {
          Add-Type -AssemblyName System.IO.Compression.FileSystem
          [IO.Compression.ZipFile]::ExtractToDirectory($game, (Convert-Path game))
          $game = Get-ChildItem game -Recurse -Filter factorio.exe | Select-Object -First 1 -ExpandProperty FullName
          if (-not $game) { throw "$env:PARAM_GAME holds no factorio.exe" }
      }
      [IO.File]::WriteAllText("$PWD/game.txt", $game)
      if ($env:PARAM_MODS) { Get-ChildItem -LiteralPath $env:PARAM_MODS | Copy-Item -Destination mods -Recurse }
      [IO.File]::WriteAllText("$PWD/config.ini", "[path]`nread-data=__PATH__executable__/../../data`nwrite-data=$PWD/data`n")
    # PowerShell waits for a program with windows of its own only if its output is piped.
    run: |
      & ([IO.File]::ReadAllText("$PWD/game.txt")) --config "$PWD/config.ini" --mod-directory "$PWD/mods" --disable-audio `
          --benchmark (Convert-Path -LiteralPath $env:PARAM_MAPS) --benchmark-ticks $env:PARAM_TICKS `
          --benchmark-runs $env:PARAM_RUNS --benchmark-verbose wholeUpdate | Write-Output
parser: factorio
metrics:
  - {name: "tick time, mean of runs", unit: ms, better: lower}
  - {name: "tick time, fastest run", unit: ms, better: lower}
windows:
  parameters:
    game: {type: file, checksum: true, description: The game's zip file or an installed factorio.exe.}
