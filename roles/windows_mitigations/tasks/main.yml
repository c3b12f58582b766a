---
- name: Use these switches for the next boot only
  sidelab.fleet.boot_entry:
    windows: "{{ windows_mitigations_switches }}"
    trial: "{{ windows_mitigations_trial }}"
  register: windows_mitigations_result
