# win_powershell runs its script in a new runspace. From now on, each of those starts with the stand-ins for Windows.
class StandInRunspaces {
    static [runspace] CreateRunspace([Management.Automation.Host.PSHost]$Console) {
        $state = [initialsessionstate]::CreateDefault2()
        $null = $state.StartupScripts.Add("$env:STAND_IN_CODE/Windows.ps1")
        return [Management.Automation.Runspaces.RunspaceFactory]::CreateRunspace($Console, $state)
    }
}

$shortNames = [psobject].Assembly.GetType('System.Management.Automation.TypeAccelerators')
$shortNames.GetField('builtinTypeAccelerators', 'NonPublic, Static').GetValue($null)['runspacefactory'] = [StandInRunspaces]
