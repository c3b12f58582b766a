# Start work once, detached from the connection, and collect it as often as it takes.

# WinRM and OpenSSH end whatever a connection has started. WMI starts it elsewhere, as the same user.
function Start-Detached([string]$Script, [string[]]$Variables) {
    $inherited = [Environment]::GetEnvironmentVariables().GetEnumerator() | ForEach-Object { "$($_.Key)=$($_.Value)" }
    $startup = New-CimInstance -ClassName Win32_ProcessStartup -ClientOnly -Property @{
        # CREATE_BREAKAWAY_FROM_JOB, from WMI's own with its quota of memory, and CREATE_UNICODE_ENVIRONMENT.
        CreateFlags          = [uint32]0x1000400
        ShowWindow           = [uint16]0
        EnvironmentVariables = [string[]](@($inherited) + $Variables)
    }
    $made = Invoke-CimMethod -ClassName Win32_Process -MethodName Create -Arguments @{
        CommandLine               = "`"$(Get-PowerShellPath)`" $(Get-ScriptArgument $Script)"
        ProcessStartupInformation = $startup
    }
    if ($made.ReturnValue) { throw "WMI would not start the runner: Win32_Process.Create returned $($made.ReturnValue)" }
    [int]$made.ProcessId
}

# Work names a function. The secrets go through the environment, so that no file holds them.
function Start-Once([string]$Folder, [string]$Work, $Request) {
    if ([IO.Directory]::Exists($Folder)) { return }
    Write-Whole "$Folder/request.json" (ConvertTo-Text $Request)
    $runner = [IO.Path]::Combine($Folder, 'runner.ps1')
    Write-Script $runner "Complete-Spool `$PSScriptRoot $Work"
    $id = Start-Detached $runner "SIDELAB_SECRETS=$script:SecretText"
    Write-Whole "$Folder/runner.json" (ConvertTo-Text @{ id = $id; boot_id = Get-BootId; before = "$([DateTime]::UtcNow.Ticks)" })
}

function Complete-Spool([string]$Folder, [string]$Work) {
    $script:SecretText, $env:SIDELAB_SECRETS = $env:SIDELAB_SECRETS, $null
    $result = Get-Outcome { & $Work (Read-Json "$Folder/request.json") }
    Write-Whole "$Folder/result.json" (ConvertTo-Text $result)
}

# Windows soon gives a process's id to another, which has then started later.
function Get-Runner([string]$Folder) {
    $noted = Read-Json "$Folder/runner.json"
    if (-not $noted -or $noted.boot_id -ne (Get-BootId) -or [IO.File]::Exists("$Folder/result.json")) { return }
    Get-Process -Id $noted.id -ErrorAction SilentlyContinue |
        Where-Object { $_.StartTime -and $_.StartTime.ToUniversalTime().Ticks -le [long]$noted.before + 2e7 }
}

# Without polling. Past a limit, the work is stopped.
function Wait-Spool([string]$Folder, [double]$Limit = 0) {
    $runner = Get-Runner $Folder
    if ($runner -and -not $runner.WaitForExit($(if ($Limit) { [int][Math]::Min(2e9, 1000.0 * $Limit) } else { -1 }))) {
        Stop-Spool $Folder
        throw [TimeoutException]::new("the workloads were stopped after $([long]$Limit) s")
    }
}

# As text: Windows PowerShell is slow to parse and write megabytes of JSON, and the controller must anyway.
function Receive-Spool([string]$Folder, [double]$Limit = 0) {
    Wait-Spool $Folder $Limit
    if (-not [IO.File]::Exists("$Folder/result.json")) {
        throw 'the workloads ended without a result: the host restarted, its disk is full, or they were killed'
    }
    @{ spooled = [IO.File]::ReadAllText("$Folder/result.json") }
}

function Stop-Spool([string]$Folder) {
    if ($runner = Get-Runner $Folder) {
        $runner.Kill()
        $null = $runner.WaitForExit(30000)
    }
}
