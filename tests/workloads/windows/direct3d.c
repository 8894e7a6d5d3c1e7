/* SPDX-License-Identifier: MIT */
/* A Direct3D 11 game that sleeps in some frames. Direct3D presents on a thread of its own. */
#define COBJMACROS
#include <d3d11.h>
#include <stdlib.h>

#define SIZE 64
#define FRAMES 300
#define FRAME_MS 8
#define STALL_EVERY 50
#define STALL_MS 100

__attribute__((noinline)) static void back_off(void) {
    Sleep(STALL_MS);
    __asm__ volatile("");
}

int main(void) {
    DXGI_SWAP_CHAIN_DESC wanted = {
        .BufferDesc = {.Width = SIZE, .Height = SIZE, .Format = DXGI_FORMAT_R8G8B8A8_UNORM},
        .SampleDesc = {.Count = 1},
        .BufferUsage = DXGI_USAGE_RENDER_TARGET_OUTPUT,
        .BufferCount = 2,
        .OutputWindow = CreateWindowA("static", "game", WS_POPUP | WS_VISIBLE, 0, 0, SIZE, SIZE,
                                      NULL, NULL, NULL, NULL),
        .Windowed = TRUE,
    };
    IDXGISwapChain *chain;
    ID3D11Device *device;

    if (FAILED(D3D11CreateDeviceAndSwapChain(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, NULL, 0,
                                             D3D11_SDK_VERSION, &wanted, &chain, &device, NULL,
                                             NULL)))
        return EXIT_FAILURE;
    for (int frame = 1; frame < FRAMES; frame++) {
        if (frame % STALL_EVERY == 0)
            back_off();
        Sleep(FRAME_MS);
        if (FAILED(IDXGISwapChain_Present(chain, 0, 0)))
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
