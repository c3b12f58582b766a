# What PowerShell on Linux lacks of Windows: the registry, WMI, the task scheduler, services and BitLocker.
# Each keeps its state in the machine's folder, and takes only the parameters that the real one has.

# A key is a folder, and a value is a file of JSON.
class StandInKey {
    [string]$Folder
    [bool]$Writable

    [object] OpenSubKey([string]$Path, [bool]$Writable) {
        $below = "$($this.Folder)/$($Path.Replace('\', '/'))"
        if (-not [IO.Directory]::Exists($below)) { return $null }
        return [StandInKey]@{ Folder = $below; Writable = $Writable }
    }
    [object] CreateSubKey([string]$Path, [Microsoft.Win32.RegistryKeyPermissionCheck]$Check, [Microsoft.Win32.RegistryOptions]$Options) {
        $made = [IO.Directory]::CreateDirectory("$($this.Folder)/$($Path.Replace('\', '/'))")
        if ($Options -eq 'Volatile') { [IO.File]::WriteAllText("$made/.volatile", '') }
        return $this.OpenSubKey($Path, $Check -eq 'ReadWriteSubTree')
    }
    [object] GetValue([string]$Name, [object]$Default, [Microsoft.Win32.RegistryValueOptions]$Options) {
        if (-not [IO.File]::Exists("$($this.Folder)/$Name")) { return $Default }
        $kind, $data = ConvertFrom-Json ([IO.File]::ReadAllText("$($this.Folder)/$Name"))
        if ($kind -eq 'ExpandString' -and $Options -eq 'None') { return [Environment]::ExpandEnvironmentVariables($data) }
        return [Management.Automation.LanguagePrimitives]::ConvertTo($data, $this.TypeOf($kind))
    }
    [Microsoft.Win32.RegistryValueKind] GetValueKind([string]$Name) {
        return (ConvertFrom-Json ([IO.File]::ReadAllText("$($this.Folder)/$Name")))[0]
    }
    [void] SetValue([string]$Name, [object]$Data, [Microsoft.Win32.RegistryValueKind]$Kind) {
        if (-not $this.Writable -or [IO.File]::Exists("$($this.Folder)/.denied")) { throw [UnauthorizedAccessException]::new() }
        if ($Data -isnot $this.TypeOf($Kind)) { throw [ArgumentException]::new("$($Data.GetType()) is no $Kind") }
        [IO.File]::WriteAllText("$($this.Folder)/.$Name", (ConvertTo-Json @("$Kind", $Data) -Compress))
        [IO.File]::Move("$($this.Folder)/.$Name", "$($this.Folder)/$Name", $true)
    }
    [void] DeleteValue([string]$Name, [bool]$MustExist) {
        if (-not $this.Writable) { throw [UnauthorizedAccessException]::new() }
        [IO.File]::Delete("$($this.Folder)/$Name")
    }
    [string[]] GetSubKeyNames() { return [IO.DirectoryInfo]::new($this.Folder).GetDirectories().Name }
    [void] Flush() { }
    [void] Close() { }
    hidden [type] TypeOf([string]$Kind) {
        return @{ DWord = [int]; QWord = [long]; Binary = [byte[]]; MultiString = [string[]] }[$Kind] ?? [string]
    }
}

function Get-StandInRoot { [StandInKey]@{ Folder = "$env:STAND_IN/registry" } }
# An alias outranks the function of the same name. This is the only one of Sidelab's own that is replaced.
Set-Alias Get-RegistryRoot Get-StandInRoot -Scope Global

function Read-StandIn([string]$Name) { ConvertFrom-Json ([IO.File]::ReadAllText("$env:STAND_IN/$Name.json")) }

# As in WMI, an unknown property fails the whole query, and those that are not asked for are empty.
function Get-CimInstance([Parameter(Mandatory)]$ClassName, [string[]]$Property) {
    $known = @{
        Win32_BaseBoard             = 'SerialNumber'
        Win32_BIOS                  = 'Manufacturer', 'SMBIOSBIOSVersion', 'SerialNumber'
        Win32_ComputerSystem        = 'Name', 'Manufacturer', 'Model', 'TotalPhysicalMemory'
        Win32_ComputerSystemProduct = 'UUID', 'IdentifyingNumber'
        Win32_OperatingSystem       = 'Caption', 'ProductType'
        Win32_Processor             = 'Name', 'Manufacturer', 'NumberOfCores', 'NumberOfLogicalProcessors'
    }[$ClassName]
    if (-not $known) { throw 'Invalid class' }
    if ($Property | Where-Object { $_ -notin $known }) { throw 'Invalid query' }
    (Read-StandIn kernel/wmi).$ClassName | Where-Object { $_ } | Select-Object -Property ($Property ?? $known)
}

function New-CimInstance([Parameter(Mandatory)][ValidateSet('Win32_ProcessStartup')]$ClassName, [switch]$ClientOnly, $Property) { $Property }

function Invoke-CimMethod([Parameter(Mandatory)][ValidateSet('Win32_Process')]$ClassName, [ValidateSet('Create')]$MethodName, $Arguments) {
    $variables = $Arguments.ProcessStartupInformation.EnvironmentVariables
    @{ ReturnValue = 0; ProcessId = [uint32](env -i @variables "$PSScriptRoot/detach" $Arguments.CommandLine) }
}

function Register-ScheduledTask([Parameter(Mandatory)]$TaskName, $TaskPath, [xml]$Xml, [switch]$Force) {
    $Xml.Save("$env:STAND_IN/tasks/$TaskName.xml")
}

function Get-ScheduledTask([Parameter(Mandatory)]$TaskName, $TaskPath) {
    if ([IO.File]::Exists("$env:STAND_IN/tasks/$TaskName.xml")) { $TaskName } else { Write-Error "no task $TaskName" }
}

function Unregister-ScheduledTask {
    [CmdletBinding(SupportsShouldProcess)]
    param($TaskName, $TaskPath)
    Remove-Item "$env:STAND_IN/tasks/$TaskName.xml"
}

function Start-ScheduledTask([Parameter(Mandatory)]$TaskName, $TaskPath) {
    $action = ([xml][IO.File]::ReadAllText("$env:STAND_IN/tasks/$TaskName.xml")).Task.Actions.Exec
    & "$PSScriptRoot/detach" "`"$($action.Command)`" $($action.Arguments)" >"$env:STAND_IN/kernel/task"
}

function Stop-ScheduledTask([Parameter(Mandatory)]$TaskName, $TaskPath) {
    if ([IO.File]::Exists("$env:STAND_IN/kernel/task")) {
        Stop-Process -Id (Get-Content "$env:STAND_IN/kernel/task") -Force -ErrorAction SilentlyContinue
        Remove-Item "$env:STAND_IN/kernel/task"
    }
}

function Get-Service([Parameter(Mandatory)]$Name) { @{ Status = (Read-StandIn kernel/services).$Name } }

if ([IO.File]::Exists("$env:STAND_IN/bitlocker.json")) {
    function Get-BitLockerVolume {
        $volume = Read-StandIn bitlocker
        [pscustomobject]@{
            MountPoint       = 'C:'
            VolumeType       = 'OperatingSystem'
            ProtectionStatus = $volume.suspended_for ? 'Off' : 'On'
            KeyProtector     = @($volume.protectors | ForEach-Object { @{ KeyProtectorType = $_ } })
        }
    }

    function Set-StandInSuspension([int]$Reboots) {
        $volume = Read-StandIn bitlocker
        $volume.suspended_for = $Reboots
        ConvertTo-Json $volume | Set-Content "$env:STAND_IN/bitlocker.json"
    }

    function Suspend-BitLocker([Parameter(Mandatory)][ValidateSet('C:')]$MountPoint, [ValidateRange(1, 15)]$RebootCount) {
        Set-StandInSuspension $RebootCount
    }

    function Resume-BitLocker([Parameter(Mandatory)][ValidateSet('C:')]$MountPoint) { Set-StandInSuspension 0 }
}
