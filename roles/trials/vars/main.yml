---
# Only root can run a workload as another user.
__trials_elevated: "{{ plan_result['provisions']['as_root'] and survey_login['needs_become'] }}"
__trials_armed: "{{ windows_mitigations_result if 'windows' in plan_result['stock'] else kernel_cmdline_result }}"
__trials_armed_in_boot: "{{ __trials_armed['boot_id'] if trials_trial['reboots'] else none }}"
