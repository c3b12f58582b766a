# What ansible.windows.win_powershell does with its arguments. The module itself needs .NET Framework.
$given = ConvertFrom-Json ([Console]::In.ReadToEnd()) -AsHashtable -DateKind String
. "$PSScriptRoot/Windows.ps1"
$parameters = $given.parameters
foreach ($each in $given.sensitive_parameters) { $parameters[$each.name] = ConvertTo-SecureString $each.value -AsPlainText }
if ($given._ansible_check_mode) { $parameters.WhatIf = $true }
$Ansible = @{ Result = @{} }
$output = @(& ([scriptblock]::Create($given.script)) @parameters)
ConvertTo-Json @{ changed = $true; result = $Ansible.Result; output = $output; error = @() } -EscapeHandling EscapeNonAscii
