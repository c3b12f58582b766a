# Sidelab's own files on the host.

# Under Program Files, where only administrators can write: the system runs what is in there.
function Get-HomePath([string]$Name) { [IO.Path]::Combine($env:ProgramFiles, 'Sidelab', $Name) }

function Get-PowerShellPath { [IO.Path]::Combine($env:SystemRoot, 'System32', 'WindowsPowerShell', 'v1.0', 'powershell.exe') }

function Get-ScriptArgument([string]$Path) { "-NoProfile -NonInteractive -ExecutionPolicy Bypass -File `"$Path`"" }

# With this, Windows PowerShell writes some arrays as objects that have a value and a Count.
if ($PSVersionTable.PSVersion.Major -lt 6) {
    try { Remove-TypeData -TypeName System.Array } catch { $null = $_ }
}

function ConvertTo-Text($Value) { ConvertTo-Json -InputObject $Value -Depth 20 -Compress }

function Read-Json([string]$Path) {
    if ([IO.File]::Exists($Path)) { ConvertFrom-Json -InputObject ([IO.File]::ReadAllText($Path)) }
}

# Whole or not at all, and on the disk. Windows PowerShell takes a script for UTF-8 only with the mark.
function Write-Whole([string]$Path, [string]$Text) {
    $null = [IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($Path))
    $file = [IO.File]::Create("$Path.new")
    try {
        $bytes = [Text.Encoding]::UTF8.GetBytes([string][char]0xFEFF + $Text)
        $file.Write($bytes, 0, $bytes.Length)
        $file.Flush($true)
    }
    finally { $file.Dispose() }
    if ([IO.File]::Exists($Path)) { [IO.File]::Replace("$Path.new", $Path, [NullString]::Value) }
    else { [IO.File]::Move("$Path.new", $Path) }
}

# All of Sidelab's host code, and then one call of it.
function Write-Script([string]$Path, [string]$Call) {
    Write-Whole $Path "`$ErrorActionPreference = 'Stop'`n`$script:Code = {$script:Code}`n. `$script:Code`n$Call`n"
}

# Remove-Item in Windows PowerShell would follow a junction, and empty the folder that it points at.
function Remove-Tree([string]$Path) {
    if (-not [IO.Directory]::Exists($Path)) { return }
    $folder = [IO.DirectoryInfo]::new($Path)
    if (-not $folder.Attributes.HasFlag([IO.FileAttributes]::ReparsePoint)) {
        foreach ($each in $folder.GetDirectories()) { Remove-Tree $each.FullName }
        foreach ($each in $folder.GetFiles()) {
            if ($each.IsReadOnly) { $each.IsReadOnly = $false }
            Invoke-Patiently 10 { $each.Delete() }
        }
    }
    Invoke-Patiently 10 { $folder.Delete() }
}

function Remove-EmptyFolder([string]$Path) {
    # Another process may have put something there meanwhile.
    try { [IO.Directory]::Delete($Path) } catch [IO.IOException], [UnauthorizedAccessException] { $null = $_ }
}

# A virus scanner, or a process that has just been ended, keeps a file open a little longer.
function Invoke-Patiently([double]$Seconds, [scriptblock]$Attempt) {
    $patience = [Diagnostics.Stopwatch]::StartNew()
    while ($true) {
        try { return & $Attempt }
        catch [IO.IOException], [UnauthorizedAccessException] {
            if ($patience.Elapsed.TotalSeconds -gt $Seconds) { throw }
            Start-Sleep -Milliseconds 100
        }
    }
}

# The start-up task, the watchdog and the controller all change the journal and the locks.
function Invoke-Alone([scriptblock]$Change) {
    Assert-Administrator
    $guard = Invoke-Patiently 120 {
        $null = [IO.Directory]::CreateDirectory((Get-HomePath ''))
        [IO.File]::Open((Get-HomePath busy), 'OpenOrCreate', 'ReadWrite', 'None')
    }
    try { & $Change }
    finally {
        $guard.Dispose()
        # Windows refuses if the next process has opened it already.
        try { [IO.File]::Delete((Get-HomePath busy)) } catch [IO.IOException], [UnauthorizedAccessException] { $null = $_ }
        Remove-EmptyFolder (Get-HomePath '')
    }
}

function Test-Administrator { [bool](Get-Native)::IsUserAnAdmin() }

function Assert-Administrator {
    if (-not (Test-Administrator)) { throw 'its login is not an administrator. Connect as one' }
}

# Group Policy outranks -ExecutionPolicy, and would stop the runner and the start-up task.
function Get-ScriptBan {
    $policy = 'SOFTWARE\Policies\Microsoft\Windows\PowerShell'
    if ((Get-RegistryEntry $policy EnableScripts).Data -eq 0 -or (Get-RegistryEntry $policy ExecutionPolicy).Data -eq 'AllSigned') {
        'Group Policy forbids it unsigned PowerShell scripts. Allow local ones for the run'
    }
}
