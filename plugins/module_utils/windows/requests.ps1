# The one way in: JSON from the controller, and JSON back.

# The work's result, or its one plain message.
function Get-Outcome([scriptblock]$Attempted) {
    try { & $Attempted }
    catch {
        @{
            failed    = $true
            msg       = $_.Exception.GetBaseException().Message
            lock_lost = $_.Exception -is [Threading.SynchronizationLockException]
            overdue   = $_.Exception -is [TimeoutException]
        }
    }
}

function Invoke-Request([string]$Text, [securestring]$Secrets) {
    $script:SecretText = if ($Secrets) { [Net.NetworkCredential]::new('', $Secrets).Password } else { '' }
    $request = ConvertFrom-Json -InputObject $Text
    ConvertTo-Text (Get-Outcome {
            switch ($request.operation) {
                survey { Get-Survey $request }
                running_state { Wait-StartUp $request.start_up_s; @{ state = Get-RunningState } }
                boot_entry { Invoke-BootRequest $request }
                lock { Invoke-LockRequest $request }
                workspace { Invoke-WorkspaceRequest $request }
                measure { Invoke-MeasureRequest $request }
                checks { Invoke-ChecksRequest $request }
                firmware { Invoke-FirmwareRequest $request }
            }
        })
}
