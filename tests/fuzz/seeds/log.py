"""A few rows of each kind of log, as its logger wrote it and as a spreadsheet saved it."""
LENGTHS = [16.5, 17.25, 16.125, 48.75, 16.5, 15.875]


def rows(template):
    """Some frames are missing before the last two."""
    ends = [sum(LENGTHS[:index + 1]) + 90 * (index > 3) for index in range(len(LENGTHS))]
    return "".join(template.format(ms=length, fps=round(1000 / length), end_ms=end,
                                   end_s=end / 1000, end_ns=int(end * 1e6), start_ms=end - length,
                                   chain=index // 4) + "\n"
                   for index, (length, end) in enumerate(zip(LENGTHS, ends)))


def seeds():
    mangohud = ("os,cpu,gpu,ram,kernel,driver\nDebian,Zen,Navi,16000000,6.1,Mesa 22\n"
                "fps,frametime,elapsed\n" + rows("{fps},{ms},{end_ns}"))
    presentmon = ("//CreationDate=2024-03-01\n//CreationTime=12:00:00\n"
                  "Application,ProcessID,SwapChainAddress,Runtime,SyncInterval,TimeInSeconds,"
                  "MsBetweenPresents,MsGPUBusy,MsInPresentAPI\n"
                  + rows("game.exe,42,0x{chain},DXGI,1,{end_s:.6f},{ms},{ms},NA"))
    logs = {
        "mangohud": mangohud.encode(),
        "mangohud-commas": mangohud.replace(",", ";").replace(".", ",").encode(),
        "mangohud-samples": ("fps,frametime,elapsed\n" + rows("{fps},{ms},{end_ns}0")).encode(),
        "presentmon": presentmon.replace("\n", "\r\n").encode(),
        "presentmon-wide": presentmon.replace(",", "\t").encode("utf-16"),
        "presentmon-2": ("Application,ProcessID,FrameType,CPUStartTime,CPUBusy,CPUWait\n" + rows(
            '"a ""b"".exe",7,Application,"1,{start_ms:07.3f}",{ms},0.0E+00')).encode(),
    }
    # fuzz-log.c converts those whose size is a multiple of four.
    return {name: log + (b"\n\0" if "wide" in name else b"\n\n\n")[:-len(log) % 4]
            for name, log in logs.items()}
