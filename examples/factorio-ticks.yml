---
# mulark's Factorio test-000039: mitigations off against the default, tick by tick, on six maps.
#   ansible-playbook run-matrix.yml -e @examples/factorio-ticks.yml --check
# Put in your own copy of the game, the maps and their checksums.
sidelab_reboot_ok: true
sidelab_matrix:
  - {name: No mitigations, cmdline: mitigations=off}
  - {name: Stock}
sidelab_second_opinion: true # spectre-meltdown-checker, with which it checked the state
sidelab_rounds: 3 # it took one; an interval needs more

sidelab_workloads:
  - name: factorio
    game: &game {file: files/factorio_headless.tar.xz, sha256: "{{ sha256_of_game }}"}
    maps: &maps
      - {file: files/map1.zip, sha1: "{{ sha1_of_map1 }}"}
      - {file: files/map2.zip, sha1: "{{ sha1_of_map2 }}"}
      - {file: files/map3.zip, sha1: "{{ sha1_of_map3 }}"}
      - {file: files/map4.zip, sha1: "{{ sha1_of_map4 }}"}
      - {file: files/map5.zip, sha1: "{{ sha1_of_map5 }}"}
      - {file: files/map6.zip, sha1: "{{ sha1_of_map6 }}"}
    runs: 100
    ticks: 260

  # The repeat that it proposes.
  - name: busy factorio
    use: factorio
    game: *game
    maps: *maps
    runs: 100
    ticks: 260
    background: {load: memory, workers: 2}
