---
__workloads_provided: "{{ workloads_provisions or __workloads_found | default({}) }}"
__workloads_stored: "{{ __workloads_provided['workloads'] | default(workloads_planned) }}"
__workloads_loads: "{{ __workloads_provided['loads'] | default([]) }}"
__workloads_needs_become: "{{ survey_login['needs_become'] | default(true) }}"
# Only root can run a workload as another user. The others still run as the login user.
__workloads_elevated: "{{ __workloads_provided['as_root'] | default(false) and __workloads_needs_become }}"
