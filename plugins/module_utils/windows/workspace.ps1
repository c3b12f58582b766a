# The private folder that holds a run's workloads, and what happens in it once: preparing, and cleaning away.

# Without a folder of the user's choice, one in the login's own profile.
function Get-WorkHome([string]$Parent) {
    if ($Parent) { [IO.Path]::Combine($Parent, "sidelab-$env:USERNAME") } else { [IO.Path]::Combine($env:LOCALAPPDATA, 'Sidelab') }
}

function Get-WorkPath($Request, [string[]]$Names) {
    [IO.Path]::Combine([string[]](@((Get-WorkHome $Request.parent), $Request.run) + $Names))
}

function Open-Workspace($Request) {
    $folder = [IO.Directory]::CreateDirectory((Get-WorkHome $Request.parent))
    if (-not $Request.parent) { return }
    # Any user can make folders at the top of a drive, and we run what is in there.
    if ($folder.Attributes.HasFlag([IO.FileAttributes]::ReparsePoint)) { throw "$($folder.FullName) is a link. Remove it" }
    $private = '/inheritance:r', '/grant:r', '*S-1-5-18:(OI)(CI)F', '*S-1-5-32-544:(OI)(CI)F'
    foreach ($options in @('/setowner', '*S-1-5-32-544'), @('/reset'), $private) {
        $said = icacls.exe $folder.FullName @options
        if ($LASTEXITCODE) { throw "$($folder.FullName) cannot be made private: $said" }
    }
}

function Get-Shell($Job, [string]$Folder, [string[]]$Secrets) {
    $listener = [Net.Sockets.TcpListener]::new([Net.IPAddress]::Loopback, 0)
    $listener.Start()
    $port = $listener.LocalEndpoint.Port
    $listener.Stop()
    $mask = [long]0
    foreach ($cpu in $Job.pin) { $mask = $mask -bor ([long]1 -shl $cpu) }
    $cpus = if ($mask) { @($Job.pin).Count } else { Get-CpuCount }
    $ours = "SIDELAB_DIR=$Folder", "SIDELAB_POWERSHELL=$(Get-PowerShellPath)", "SIDELAB_CPUS=$cpus",
    'SIDELAB_TARGET=127.0.0.1', "SIDELAB_PORT=$port", "PATH=$((@($env:PATH) + @($Job.path)) -join [IO.Path]::PathSeparator)"
    @{
        Folder    = if ($Job.chdir) { $Job.chdir -replace '^~', $env:USERPROFILE.Replace('$', '$$') } else { $Folder }
        Scratch   = $Folder
        Variables = $ours + @($Job.env)
        Private   = @($Job.env)
        Secrets   = $Secrets
        Timeout   = $Job.timeout_s
        Cpus      = $cpus
        PinOfRun  = $mask
    }
}

function Get-JobSecret([int]$Position) {
    if ($script:SecretText) { (ConvertFrom-Json $script:SecretText).jobs[$Position].variables }
}

# An untimed step, if the workload has it.
function Invoke-JobStep($Job, [string]$Name, $Shell, $Leftovers) {
    if ($Job.steps.$Name) {
        $failure = (Invoke-Step $Shell $Job.steps.$Name -Leftovers $Leftovers).failure
        if ($failure) { throw "failed in its step '$Name', which $failure" }
    }
}

function Test-Program([string]$Program, [string]$Folder, [string[]]$More) {
    if ($Program -match '[\\/]') { return Test-Path -LiteralPath ([IO.Path]::Combine($Folder, $Program)) -PathType Leaf }
    (Get-Command -Name ([WildcardPattern]::Escape($Program)) -ErrorAction SilentlyContinue) -or
    ($More | Where-Object { [IO.File]::Exists([IO.Path]::Combine($_, $Program)) })
}

function Get-UnmetNeed($Job, [string]$Parent) {
    if ($ban = Get-ScriptBan) { return $ban }
    $folder = Get-WorkHome $Parent
    while ($folder -and -not [IO.Directory]::Exists($folder)) { $folder = [IO.Path]::GetDirectoryName($folder) }
    if (-not $folder) { return "$Parent is on no drive of this host. Set sidelab_work_dir" }
    $shell = Get-Shell $Job $folder
    if (-not [IO.Directory]::Exists($shell.Folder)) { return "the folder $($Job.chdir) does not exist" }
    $free = [long]([IO.DriveInfo]::new($folder).AvailableFreeSpace / 1MB)
    if ($free -lt $Job.space_mib) { "it needs $($Job.space_mib) MiB, and $folder has $free free. Set sidelab_work_dir" }
    # A process is pinned within the processor group that Windows starts it in.
    $pinnable = (Get-GroupSizes | Measure-Object -Minimum).Minimum
    $Job.pin | Where-Object { $_ -ge $pinnable } | Select-Object -First 1 |
        ForEach-Object { "it is pinned to CPU $_, and this host can pin only to CPUs 0 to $($pinnable - 1)" }
    foreach ($need in $Job.programs) {
        if (-not ($need.Split('|') | Where-Object { Test-Program $_ $shell.Folder $Job.path })) { "$($need.Replace('|', ' or ')) is not installed" }
    }
    foreach ($need in $Job.files) {
        if (-not ($need.Split('|') | Where-Object { Test-Path -Path $_ })) { "$($need.Replace('|', ' or ')) does not exist" }
    }
    $Job.checksums | Where-Object { [IO.Path]::IsPathRooted($_.name) -and -not [IO.File]::Exists($_.name) } |
        ForEach-Object { "$($_.name) does not exist" }
    if ($Job.steps.check) {
        $shell.Timeout, $shell.Scratch = 60, [IO.Path]::GetTempPath()
        $failure = (Invoke-Step $shell $Job.steps.check).failure
        if ($failure) { $failure -replace '^exited with status -?\d+: ' -replace '^(?=timed out|exited)', "its step 'check' " }
    }
}

function Initialize-Job($Job, [string]$Folder, [string[]]$Secrets) {
    foreach ($download in $Job.downloads) {
        $path = [IO.Path]::Combine($Folder, $download.name)
        $null = [IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($path))
        # The .NET of older servers offers TLS 1.2 only when told.
        [Net.ServicePointManager]::SecurityProtocol = [Net.ServicePointManager]::SecurityProtocol -bor 'Tls12'
        try { [Net.WebClient]::new().DownloadFile($download.address, $path) }
        catch { throw "cannot fetch $($download.address). Put the file on the controller instead" }
    }
    foreach ($sum in $Job.checksums) {
        $found = (Get-FileHash -LiteralPath ([IO.Path]::Combine($Folder, $sum.name)) -Algorithm $sum.kind).Hash.ToLower()
        if ($found -ne $sum.wanted) { throw "has the wrong $($sum.name): its checksum is $found, not $($sum.wanted)" }
    }
    Invoke-JobStep $Job prepare (Get-Shell $Job $Folder $Secrets)
}

function Initialize-Workloads($Request) {
    $workloads = Get-WorkPath $Request workloads
    $warnings = @(Clear-Run (Get-WorkPath $Request))
    Remove-Tree $workloads
    Add-Type -AssemblyName System.IO.Compression.FileSystem
    [IO.Compression.ZipFile]::ExtractToDirectory((Convert-Path -LiteralPath $Request.archive), $workloads)
    # It stays, so that a restore needs nothing from the controller to clean up.
    Write-Whole (Get-WorkPath $Request prepared.json) (ConvertTo-Text @{ jobs = @($Request.jobs) })
    $position = 0
    foreach ($job in $Request.jobs) {
        try { Initialize-Job $job ([IO.Path]::Combine($workloads, $job.key)) (Get-JobSecret ($position++)) }
        catch { throw "workload '$($job.name)' $($_.Exception.Message)" }
    }
    Get-WorkspaceResult $true $warnings
}

function Get-WorkspaceResult([bool]$Changed, [string[]]$Warnings) {
    if ($Warnings) { @{ changed = $Changed; warnings = $Warnings } } else { @{ changed = $Changed } }
}

# Runs every cleanup step, and returns a warning for each that fails.
function Clear-Run([string]$Run) {
    $jobs = @((Read-Json "$Run/prepared.json").jobs | Where-Object { $_ })
    [array]::Reverse($jobs)
    foreach ($job in $jobs) {
        $folder = [IO.Path]::Combine($Run, 'workloads', $job.key)
        try { if ([IO.Directory]::Exists($folder)) { Invoke-JobStep $job cleanup (Get-Shell $job $folder) } }
        catch { "workload '$($job.name)' $($_.Exception.Message). Remove by hand what that step should have removed" }
    }
    if ($jobs) { [IO.File]::Delete("$Run/prepared.json") }
}

# The controller asks for new work only when it has stored the old, or given it up.
function Clear-Spools([string]$Run, [string]$Except) {
    if (-not [IO.Directory]::Exists("$Run/spool")) { return }
    foreach ($folder in [IO.Directory]::GetDirectories("$Run/spool") | Where-Object { [IO.Path]::GetFileName($_) -ne $Except }) {
        Stop-Spool $folder
        Remove-Tree $folder
    }
}

function Invoke-WorkspaceRequest($Request) {
    Update-Lock $Request.lock $Request.limit_s
    $workHome = Get-WorkHome $Request.parent
    if ($Request.state -ne 'absent') {
        Open-Workspace $Request
        Clear-Spools (Get-WorkPath $Request) $Request.spool
        Start-Once (Get-WorkPath $Request spool, $Request.spool) Initialize-Workloads $Request
        try { return Receive-Spool (Get-WorkPath $Request spool, $Request.spool) $Request.limit_s }
        finally { Update-Lock $Request.lock }
    }
    $runs = @(if ([IO.Directory]::Exists($workHome)) { [IO.Directory]::GetDirectories($workHome, $Request.run) })
    $warnings = @()
    foreach ($run in $runs) {
        Clear-Spools $run
        $warnings += @(Clear-Run $run)
        Remove-Tree $run
    }
    Remove-EmptyFolder $workHome
    Get-WorkspaceResult ([bool]$runs) $warnings
}
