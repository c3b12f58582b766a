# Run one step of PowerShell in a process of its own: timed, bounded, and with none of its children left behind.
# A shell has the step's Folder, its Variables as NAME=value, its Secrets, its Timeout, and the CPUs to Pin it to.

# For each stream of one step: output that is kept whole, and any other. Both go to files in the work folder.
$script:MostOutput, $script:MostDiscarded = 16MB, 256MB
$script:LiveSteps = [Collections.Generic.List[object]]::new()
# The CPU time, in units of 100 ns, of the steps that have been stopped.
$script:StoppedCpuTime = [long]0

# Timed from inside, so that the half second which PowerShell takes to start dilutes no overhead.
$script:StepHost = {
    $ErrorActionPreference, $ProgressPreference = 'Stop', 'SilentlyContinue'
    [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)
    [Threading.Thread]::CurrentThread.CurrentCulture = [Globalization.CultureInfo]::InvariantCulture
    $global:LASTEXITCODE = 0
    $step = [IO.Path]::Combine($PSScriptRoot, 'step.ps1')
    $watch = [Diagnostics.Stopwatch]::StartNew()
    try { & $step }
    catch {
        [Console]::Error.WriteLine($_.Exception.Message)
        exit $(if ($_.Exception -is [Management.Automation.CommandNotFoundException]) { 127 } else { 1 })
    }
    $ticks = $watch.Elapsed.Ticks
    [IO.File]::WriteAllText([IO.Path]::Combine($PSScriptRoot, 'ticks'), $ticks)
    exit $LASTEXITCODE
}

# Windows ends all of a job's processes when its last handle closes, also if we die.
function New-Job([int]$ProcessId) {
    $native = Get-Native
    $job, $process = $native::CreateJobObjectW([IntPtr]::Zero, [IntPtr]::Zero), $native::OpenProcess(0x101, 0, $ProcessId)
    $limits = [byte[]]::new($(if ([IntPtr]::Size -eq 8) { 144 } else { 112 }))
    $limits[17] = 0x20  # JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
    $joined = $native::SetInformationJobObject($job, 9, $limits, $limits.Length) -and $native::AssignProcessToJobObject($job, $process)
    $null = $native::CloseHandle($process)
    if (-not $joined) {
        Stop-Process -Id $ProcessId -Force -ErrorAction SilentlyContinue
        throw 'could not start: Windows would not put it into a job'
    }
    $job
}

# Of every process that has been in the step's job, ended ones too.
function Get-CpuTime($Step) {
    $accounts = [byte[]]::new(48)  # JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
    if (-not $Step.Job -or -not (Get-Native)::QueryInformationJobObject($Step.Job, 1, $accounts, $accounts.Length, [IntPtr]::Zero)) { return 0 }
    [BitConverter]::ToInt64($accounts, 0) + [BitConverter]::ToInt64($accounts, 8)
}

# On a thread of its own. CopyToAsync would hold one of the pool's for each pipe, and a loaded host adds few to it.
# The thread cannot run PowerShell, so the call is built as an expression.
function Start-Copy([IO.Stream]$From, [IO.Stream]$To) {
    $build, $copyTo = [Linq.Expressions.Expression], [IO.Stream].GetMethod('CopyTo', [Type[]]@([IO.Stream]))
    $call = $build::Call($build::Constant($From, [IO.Stream]), $copyTo, [Linq.Expressions.Expression[]]@($build::Constant($To, [IO.Stream])))
    $copy = [Action]$build::Lambda([Action], $call, [Linq.Expressions.ParameterExpression[]]@()).Compile()
    [Threading.Tasks.Task]::Factory.StartNew($copy, [Threading.Tasks.TaskCreationOptions]::LongRunning)
}

function Start-Step($Shell, [string]$Command, [long]$Most = $script:MostDiscarded) {
    $scratch = [IO.Path]::Combine($Shell.Scratch, "sidelab-step-$([IO.Path]::GetRandomFileName())")
    $null = [IO.Directory]::CreateDirectory($scratch)
    [IO.File]::WriteAllText("$scratch/step.ps1", $Command, [Text.Encoding]::UTF8)
    [IO.File]::WriteAllText("$scratch/host.ps1", "$script:StepHost", [Text.Encoding]::UTF8)
    $start = [Diagnostics.ProcessStartInfo]::new((Get-PowerShellPath), (Get-ScriptArgument ([IO.Path]::Combine($scratch, 'host.ps1'))))
    $start.WorkingDirectory, $start.UseShellExecute, $start.CreateNoWindow = $Shell.Folder, $false, $true
    $start.RedirectStandardInput = $start.RedirectStandardOutput = $start.RedirectStandardError = $true
    foreach ($variable in @($Shell.Variables) + @($Shell.Secrets) | Where-Object { $_ }) {
        $name, $value = $variable.Split([char[]]'=', 2)
        $start.EnvironmentVariables[$name] = $value
    }
    $process = [Diagnostics.Process]::Start($start)
    $step = @{ Process = $process; Scratch = $scratch; Job = $null; Files = @(); Copies = @(); Most = $Most; IsCutShort = $false }
    if (-not $Shell.Unbound) { $step.Job = New-Job $process.Id }
    if ($Shell.Pin) { $process.ProcessorAffinity = [IntPtr][long]$Shell.Pin }
    $process.StandardInput.Close()
    foreach ($name in 'Output', 'Error') {
        $file = [IO.FileStream]::new("$scratch/$name", 'Create', 'Write', 'ReadWrite, Delete', 1)
        $step.Files += $file
        $step.Copies += Start-Copy $process."Standard$name".BaseStream $file
    }
    $script:LiveSteps.Add($step)
    $step
}

function Test-TooLong($Step) { [bool]($Step.Files | Where-Object { $_.Length -gt $Step.Most }) }

function Get-TooLongText($Step) { "printed more than $($Step.Most / 1MB) MiB. Send what is not needed to `$null" }

# Whether it ended in time. Meanwhile any step that prints too much is stopped, a service too.
function Wait-Step($Step, [double]$Timeout) {
    $waited = [Diagnostics.Stopwatch]::StartNew()
    while (-not $Step.Process.WaitForExit(250)) {
        if ($Timeout -and $waited.Elapsed.TotalSeconds -gt $Timeout) { return $false }
        foreach ($live in $script:LiveSteps) {
            foreach ($file in $live.Files) { if ($live.Job -and $file.Length -gt $live.Most) { Stop-Step $live } }
        }
    }
    $true
}

function Stop-Step($Step) {
    $script:StoppedCpuTime += Get-CpuTime $Step
    if ($Step.Job) { $null = (Get-Native)::CloseHandle($Step.Job) }
    $Step.Job = $null
    if (-not $Step.IsCutShort) { $Step.IsCutShort = -not (Wait-Output $Step 10000) }
}

# Whether all that the step has printed is in its files.
function Wait-Output($Step, [int]$Milliseconds) { [Threading.Tasks.Task]::WaitAll([Threading.Tasks.Task[]]$Step.Copies, $Milliseconds) }

function Remove-Step($Step) {
    try { Stop-Step $Step }
    finally {
        $null = $script:LiveSteps.Remove($Step)
        foreach ($file in $Step.Files) { $file.Dispose() }
        Remove-Tree $Step.Scratch
    }
}

# By value, the mask that stands for it. The rules are those of runner/masking.py.
function Get-Masks($Shell) {
    $masks = [Collections.Generic.Dictionary[string, string]]::new([StringComparer]::Ordinal)
    $private = @($Shell.Private | Where-Object { $_ -cnotmatch '^(PARAM|SIDELAB)_' -and $_ -match '(?s)^[^=]*=.{4}' })
    foreach ($variable in $private + @($Shell.Secrets) | Where-Object { $_ }) {
        $name, $value = $variable.Split([char[]]'=', 2)
        if ($value) { $masks[$value] = "<hidden $name>" }
    }
    $masks
}

# A value that the cut would split is masked whole.
function Read-Tail($Shell, $Step, [string]$Name, [int]$Limit = 2000) {
    $masks = Get-Masks $Shell
    $values = @($masks.get_Keys() | Sort-Object Length -Descending)
    $file = [IO.FileStream]::new("$($Step.Scratch)/$Name", 'Open', 'Read', 'ReadWrite')
    try {
        $margin = if ($values) { 4 * $values[0].Length } else { 0 }
        $file.Position = [Math]::Max([long]0, $file.Length - 4 * [long]$Limit - $margin)
        $text = [IO.StreamReader]::new($file, [Text.Encoding]::UTF8, $false).ReadToEnd()
    }
    finally { $file.Dispose() }
    $start = [Math]::Max(0, $text.Length - $Limit)
    if (-not $values) { return $text.Substring($start).Replace("`r`n", "`n") }
    $pattern = [regex]::new((@($values | ForEach-Object { [regex]::Escape($_) }) -join '|'))
    for ($match = $pattern.Match($text); $match.Success -and $match.Index -lt $start; $match = $match.NextMatch()) {
        if ($match.Index + $match.Length -gt $start) { $start = $match.Index }
    }
    $pattern.Replace($text.Substring($start), [Text.RegularExpressions.MatchEvaluator] { $masks[$args[0].Value] }).Replace("`r`n", "`n")
}

function Get-ExitText($Shell, $Step) {
    if (Test-TooLong $Step) { return Get-TooLongText $Step }
    $said = (Read-Tail $Shell $Step Error).Trim()
    if (-not $said) { $said = (Read-Tail $Shell $Step Output).Trim() }
    $last = $said.Split("`n")[-1]
    "exited with status $($Step.Process.ExitCode)" + $(if ($last) { ": $($last.Substring(0, [Math]::Min(300, $last.Length)))" })
}

# What it leaves running is ended at once, or added to Leftovers for the caller to remove.
function Invoke-Step($Shell, [string]$Command, [switch]$KeepOutput, $Leftovers) {
    $step = Start-Step $Shell $Command $(if ($KeepOutput) { $script:MostOutput } else { $script:MostDiscarded })
    try {
        $ended = Wait-Step $step $Shell.Timeout
        if ($ended -and $null -ne $Leftovers) { $null = Wait-Output $step 300 } else { Stop-Step $step }
        $limit = if ($KeepOutput) { $script:MostOutput } else { 2000 }
        $timed = [IO.File]::Exists("$($step.Scratch)/ticks")
        $result = @{
            seconds = if ($timed) { [long][IO.File]::ReadAllText("$($step.Scratch)/ticks") / 1e7 } else { 0.0 }
            stdout  = Read-Tail $Shell $step Output $limit
            stderr  = Read-Tail $Shell $step Error $limit
            status  = if ($ended) { $step.Process.ExitCode } else { $null }
        }
        if (Test-TooLong $step) { $result.stdout, $result.stderr, $result.status, $result.failure = '', '', $null, (Get-TooLongText $step) }
        elseif (-not $ended) { $result.failure = "timed out after $($Shell.Timeout) s" }
        elseif ($result.status) { $result.failure = Get-ExitText $Shell $step }
        elseif (-not $timed) { $result.failure = 'ended its own PowerShell before it was timed' }
        elseif ($step.IsCutShort -and $KeepOutput -and -not $Shell.Unbound) {
            $result.failure = 'left its output open for 10 s after it ended, so that may be incomplete. Let it wait for what it starts'
        }
        $result
    }
    finally {
        if ($null -ne $Leftovers) { $Leftovers.Add($step) } else { Remove-Step $step }
    }
}
