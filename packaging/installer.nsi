; Installs for one user, so that no administrator is needed. build.py defines VERSION, APP, ICON
; and OUTPUT. /S installs or uninstalls with no questions, and /D=FOLDER, given last, says where.

; Not every build of NSIS can make a 64-bit installer. Either kind installs the same app.
!if /FileExists "${NSISDIR}/Stubs/lzma_solid-amd64-unicode"
  Target amd64-unicode
!else
  Target x86-unicode
!endif

!include LogicLib.nsh
!include MUI2.nsh

!define WINDOW "$INSTDIR\descent-lab-window.exe"
!define COMMAND "$INSTDIR\descent-lab.exe"
!define CLASSES "Software\Classes"
!define KIND "DescentLab.Experiment"
!define LISTED "Software\Microsoft\Windows\CurrentVersion\Uninstall\DescentLab"

Name "Descent Lab"
OutFile "${OUTPUT}"
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor /SOLID lzma
SetCompressorDictSize 32
InstallDir "$LOCALAPPDATA\Programs\Descent Lab"
InstallDirRegKey HKCU "${LISTED}" InstallLocation
BrandingText "Descent Lab ${VERSION}"

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_WELCOMEPAGE_TEXT "This installs Descent Lab ${VERSION} for you alone, and needs no \
administrator.$\r$\n$\r$\nIt adds a Start menu entry and the descent-lab command, and opens \
.descent files."
!define MUI_FINISHPAGE_RUN "${WINDOW}"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "This removes Descent Lab. Your own files and settings stay."
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A program that is running can't be opened for writing.
!macro WaitUntilClosed program
  ${DoWhile} ${FileExists} "${program}"
    ClearErrors
    FileOpen $0 "${program}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL "Close Descent Lab first." /SD IDCANCEL IDCANCEL`
      SetErrorLevel 2
      Quit
    ${EndIf}
  ${Loop}
!macroend

!macro TellWindows
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)" ; file types have changed
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
!macroend

Section
  !insertmacro WaitUntilClosed "${WINDOW}"
  !insertmacro WaitUntilClosed "${COMMAND}"
  ${If} ${FileExists} "${WINDOW}"
    RMDir /r "$INSTDIR\_internal" ; an earlier version's
  ${EndIf}
  SetOutPath "$INSTDIR"
  File /r "${APP}\*"
  WriteUninstaller "$INSTDIR\uninstall-descent-lab.exe"

  SetOutPath "$DOCUMENTS" ; where the shortcut starts, and so where Save first looks
  CreateShortcut "$SMPROGRAMS\Descent Lab.lnk" "${WINDOW}"

  WriteRegStr HKCU "${CLASSES}\.descent" "" "${KIND}"
  WriteRegStr HKCU "${CLASSES}\${KIND}" "" "Descent Lab experiment"
  WriteRegStr HKCU "${CLASSES}\${KIND}\DefaultIcon" "" '"${WINDOW}",0'
  WriteRegStr HKCU "${CLASSES}\${KIND}\shell\open" FriendlyAppName "Descent Lab"
  WriteRegStr HKCU "${CLASSES}\${KIND}\shell\open\command" "" '"${WINDOW}" "%1"'

  WriteRegStr HKCU "${LISTED}" DisplayName "Descent Lab"
  WriteRegStr HKCU "${LISTED}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${LISTED}" DisplayIcon "${WINDOW}"
  WriteRegStr HKCU "${LISTED}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${LISTED}" UninstallString '"$INSTDIR\uninstall-descent-lab.exe"'
  WriteRegStr HKCU "${LISTED}" QuietUninstallString '"$INSTDIR\uninstall-descent-lab.exe" /S'
  WriteRegDWORD HKCU "${LISTED}" NoModify 1
  WriteRegDWORD HKCU "${LISTED}" NoRepair 1

  ExecWait '"${WINDOW}" --add-to-path'
  !insertmacro TellWindows
SectionEnd

; Only what was installed is removed, in case the user has saved something beside it.
Section Uninstall
  !insertmacro WaitUntilClosed "${WINDOW}"
  !insertmacro WaitUntilClosed "${COMMAND}"
  ExecWait '"${WINDOW}" --remove-from-path'
  Delete "$SMPROGRAMS\Descent Lab.lnk"
  ReadRegStr $0 HKCU "${CLASSES}\.descent" ""
  ${If} $0 == "${KIND}"
    DeleteRegKey HKCU "${CLASSES}\.descent"
  ${EndIf}
  DeleteRegKey HKCU "${CLASSES}\${KIND}"
  !insertmacro TellWindows

  RMDir /r "$INSTDIR\_internal"
  Delete "${WINDOW}"
  Delete "${COMMAND}"
  Delete "$INSTDIR\NOTICES.txt"
  Delete "$INSTDIR\uninstall-descent-lab.exe"
  SetOutPath "$TEMP"
  RMDir "$INSTDIR"
  DeleteRegKey HKCU "${LISTED}"
SectionEnd
