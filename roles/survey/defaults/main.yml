---
survey_boot: false
survey_jobs: []
