---
__workloads: "{{ workloads_provisions or __workloads_found | default({}) }}"
__workloads_stored: "{{ __workloads['workloads'] | default(workloads_planned) }}"
__workloads_loads: "{{ __workloads['loads'] | default([]) }}"
__workloads_needs_become: "{{ survey_login['needs_become'] | default(true) }}"
# Only root can run a workload as another user. The others still run as the login user.
__workloads_elevated: "{{ __workloads['as_root'] | default(false) and __workloads_needs_become }}"
