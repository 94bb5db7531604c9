; A per-user installer. Needs /DSTAGE=folder /DOUTPUT=file /DICON=file /DVERSION=x.y.z /DREMOVALS=file.
Target amd64-unicode
!include MUI2.nsh
!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\GPU Triage"
!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_COMPONENTSPAGE_NODESC
!define MUI_FINISHPAGE_RUN "$INSTDIR\gputriage-gui.exe"

Name "GPU Triage"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\GPU Triage"
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor /SOLID lzma

!insertmacro MUI_PAGE_COMPONENTS
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE SimpChinese
LangString CheckWith ${LANG_ENGLISH} "Check with GPU Triage"
LangString CheckWith ${LANG_SIMPCHINESE} "用 GPU Triage 检查"
LangString ContextEntry ${LANG_ENGLISH} "Entry in Explorer's context menu"
LangString ContextEntry ${LANG_SIMPCHINESE} "资源管理器右键菜单项"
LangString StillRunning ${LANG_ENGLISH} "GPU Triage is still open. Close it, and uninstall again."
LangString StillRunning ${LANG_SIMPCHINESE} "GPU Triage 仍在运行。请先关闭它，再重新卸载。"

!macro ContextMenu class
    WriteRegStr HKCU "Software\Classes\${class}\shell\GPUTriage" "" "$(CheckWith)"
    WriteRegStr HKCU "Software\Classes\${class}\shell\GPUTriage" "Icon" "$INSTDIR\gputriage-gui.exe"
    WriteRegStr HKCU "Software\Classes\${class}\shell\GPUTriage\command" "" '"$INSTDIR\gputriage-gui.exe" "%1"'
!macroend

Section "GPU Triage"
    SectionIn RO
    SetOutPath "$INSTDIR"
    File /r "${STAGE}/*"
    WriteUninstaller "$INSTDIR\uninstall.exe"
    CreateShortcut "$SMPROGRAMS\GPU Triage.lnk" "$INSTDIR\gputriage-gui.exe"
    WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayName" "GPU Triage"
    WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayVersion" "${VERSION}"
    WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayIcon" "$INSTDIR\gputriage-gui.exe"
    WriteRegStr HKCU "${UNINSTALL_KEY}" "UninstallString" '"$INSTDIR\uninstall.exe"'
    WriteRegStr HKCU "${UNINSTALL_KEY}" "QuietUninstallString" '"$INSTDIR\uninstall.exe" /S'
SectionEnd

Section /o "$(ContextEntry)"
    !insertmacro ContextMenu "*"
    !insertmacro ContextMenu "Directory"
SectionEnd

; Only what was installed is removed, in case the folder holds other things too.
Section "Uninstall"
    Delete "$INSTDIR\gputriage-gui.exe"
    IfFileExists "$INSTDIR\gputriage-gui.exe" 0 +3
        MessageBox MB_OK|MB_ICONSTOP "$(StillRunning)" /SD IDOK
        Abort
    !include "${REMOVALS}"
    Delete "$INSTDIR\uninstall.exe"
    RMDir "$INSTDIR"
    Delete "$SMPROGRAMS\GPU Triage.lnk"
    DeleteRegKey HKCU "${UNINSTALL_KEY}"
    DeleteRegKey HKCU "Software\Classes\*\shell\GPUTriage"
    DeleteRegKey HKCU "Software\Classes\Directory\shell\GPUTriage"
SectionEnd
