@echo off
rem Serves the sample game to guests. It takes the flags of hotbay serve.
"%~dp0hotbay.exe" serve "%~dp0game" --guests %*
if errorlevel 1 pause & exit /b 1
