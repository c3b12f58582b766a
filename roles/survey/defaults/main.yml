---
survey_boot: false
survey_jobs: []
survey_as_root: false
survey_services: []
survey_sample: false
