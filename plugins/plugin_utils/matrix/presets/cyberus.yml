---
# The ladder of Cyberus Technology's "Benchmarking Side-Channel Mitigations" (2019).
# Each row must add only what it names, so mitigations that came later stay off in every row.
configs:
  - name: No mitigations
    cmdline: mitigations=off

  - name: Spectre & Meltdown
    cmdline: mds=off tsx_async_abort=off
    also_off: &later
      - srbds
      - mmio_stale_data
      - retbleed
      - spec_rstack_overflow
      - gather_data_sampling
      - reg_file_data_sampling
      - spectre_bhi
      - indirect_target_selection
      - tsa
      - vmscape

  - name: + ZombieLoad
    cmdline: mds=full tsx_async_abort=off
    also_off: *later
    # The instruction that covers MDS covers these too, and the kernel says so.
    expect: {tsx_async_abort: any, mmio_stale_data: any, reg_file_data_sampling: any}

  - name: + TAA
    cmdline: mitigations=auto
    also_off: *later
    expect: &shared {mmio_stale_data: any, reg_file_data_sampling: any}

  # auto,nosmt alone keeps SMT on CPUs that have none of the flaws of 2019.
  - name: + NOSMT
    cmdline: mitigations=auto,nosmt nosmt
    also_off: *later
    expect: *shared
