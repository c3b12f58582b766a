---
# Only root can run a workload as another user.
__trials_elevated: "{{ plan_result['provisions']['as_root'] and survey_login['needs_become'] }}"
