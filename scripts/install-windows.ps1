# Installs agent-box on Windows and in WSL from this checkout, with a Start menu shortcut.
# Running it again upgrades both. Profiles, tasks and history are not touched.
#
#   powershell -ExecutionPolicy Bypass -File scripts\install-windows.ps1 [-Distro NAME]
param([string]$Distro = $env:AGENT_BOX_DISTRO)

$source = Split-Path -Parent $PSScriptRoot
$venv = Join-Path $env:LOCALAPPDATA 'agent-box'
$scripts = Join-Path $venv 'Scripts'
$python = Join-Path $scripts 'python.exe'
$link = Join-Path $env:APPDATA 'Microsoft/Windows/Start Menu/Programs/agent-box.lnk'
$wsl = @(if ($Distro) { '--distribution'; $Distro })
$asRoot = (@('wsl') + $wsl + '--user root --exec') -join ' '

function Stop-Install([string]$Advice) {
    [Console]::Error.WriteLine("agent-box: $Advice")
    exit 1
}

# Windows PowerShell mangles double quotes in a program's arguments, so these scripts have none.
function Test-InWsl([string]$Script) {
    & wsl.exe @wsl --exec sh -c $Script *> $null
    $LASTEXITCODE -eq 0
}

function Find-Python {
    foreach ($name in 'py.exe', 'python.exe') {
        if (Get-Command $name -ErrorAction SilentlyContinue) {
            & $name -c 'import sys; sys.exit(sys.version_info < (3, 11))' *> $null
            if ($LASTEXITCODE -eq 0) { return $name }
        }
    }
}

if (-not (Get-Command wsl.exe -ErrorAction SilentlyContinue) -or -not (Test-InWsl 'true')) {
    Stop-Install ('WSL has no distribution that starts. As an administrator, run: wsl --install ' +
        'Then restart Windows, open Ubuntu once, and run this again.')
}
if (-not (Test-InWsl 'command -v bwrap && command -v git && python3 -m ensurepip --version')) {
    Stop-Install ('WSL lacks bubblewrap, git or python3-venv. Run this, then run the installer ' +
        "again:`n  $asRoot sh -c 'apt-get update && apt-get install -y bubblewrap git python3-venv'")
}
if (-not (Test-InWsl "python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'")) {
    Stop-Install ('Python in WSL is older than 3.11. Run: wsl --install Ubuntu-24.04 ' +
        'Then run this again with -Distro Ubuntu-24.04')
}
if (-not ($system = Find-Python)) {
    Stop-Install 'Windows has no Python 3.11 or newer. Run: winget install Python.Python.3.13'
}

Write-Output 'Installing in WSL...'
& wsl.exe @wsl --cd $source --exec sh scripts/install-user
if ($LASTEXITCODE) { Stop-Install 'The installation in WSL failed. Its reason is above.' }

Write-Output 'Installing on Windows...'
if (-not (Test-Path $python)) { & $system -m venv $venv }
if (Test-Path $python) { & $python -m pip install --quiet --upgrade "$source[gui]" }
if ($LASTEXITCODE -or -not (Test-Path $python)) {
    Stop-Install 'The installation on Windows failed. If its window is open, close it and try again.'
}

# agent-box-gui.exe is a windowed program, so the shortcut opens no console.
& $python -m agent_box.gui.shortcut (Join-Path $scripts 'agent-box-gui.exe') $link
if ($LASTEXITCODE) { Stop-Install 'The Start menu shortcut could not be made.' }
if ($Distro) {
    $env:AGENT_BOX_DISTRO = $Distro
    [Environment]::SetEnvironmentVariable('AGENT_BOX_DISTRO', $Distro, 'User')
}

& $python -m agent_box doctor
Write-Output "agent-box is in the Start menu. Its command is $(Join-Path $scripts 'agent-box.exe')"
exit $LASTEXITCODE
