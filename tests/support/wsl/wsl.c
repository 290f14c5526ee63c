/* Test stand-in for wsl.exe: sends a password, $WSL_UTF8, its arguments and its stdin to
   bridge.py on loopback, and plays back the stdout, stderr and exit status that it is sent. */
#include <winsock2.h>
#include <windows.h>
#include <stdlib.h>
#include <string.h>

static SOCKET bridge;

static int put(const void *data, int size) { return send(bridge, data, size, 0) == size; }

static void put_variable(const char *name) {
    const char *value = getenv(name) ? getenv(name) : "";
    put(value, strlen(value) + 1);
}

static int get(void *data, int size) {
    for (int n; size > 0; size -= n, data = (char *)data + n)
        if ((n = recv(bridge, data, size, 0)) <= 0) return 0;
    return 1;
}

static DWORD WINAPI pump_stdin(void *unused) {
    static char buffer[65536];
    DWORD n;
    while (ReadFile(GetStdHandle(STD_INPUT_HANDLE), buffer, sizeof buffer, &n, NULL) && n && put(buffer, n)) {}
    return shutdown(bridge, SD_SEND);
}

int wmain(int argc, wchar_t **argv) {
    static char buffer[131072];
    const char *port = getenv("FAKE_WSL_PORT");
    WSADATA wsa;
    if (!port || WSAStartup(MAKEWORD(2, 2), &wsa)) return 255;
    struct sockaddr_in to = {.sin_family = AF_INET, .sin_port = htons(atoi(port))};
    to.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    bridge = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(bridge, (struct sockaddr *)&to, sizeof to)) return 255;
    int yes = 1, count = argc - 1;
    setsockopt(bridge, IPPROTO_TCP, TCP_NODELAY, (char *)&yes, sizeof yes);
    put_variable("FAKE_WSL_PASSWORD");
    put_variable("WSL_UTF8");
    put(&count, sizeof count);
    for (int i = 1; i < argc; i++)
        put(buffer, WideCharToMultiByte(CP_UTF8, 0, argv[i], -1, buffer, sizeof buffer, NULL, NULL));
    CreateThread(NULL, 0, pump_stdin, NULL, 0, NULL);
    struct { DWORD stream, size; } frame;  /* stream 0: size is the exit status */
    while (get(&frame, sizeof frame)) {
        DWORD written;
        if (frame.stream == 0) return frame.size;
        if (frame.size > sizeof buffer || !get(buffer, frame.size)) break;
        WriteFile(GetStdHandle(frame.stream == 1 ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE), buffer, frame.size, &written, NULL);
    }
    return 255;
}
