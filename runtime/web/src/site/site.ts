// This module is the entry point of a dedicated server's lobby and admin page.

import { importIdentityFromUrl } from "../net/identity";
import { mountAdmin } from "./admin";
import { mountLobby } from "./lobby";

importIdentityFromUrl();
if (location.pathname.endsWith("/admin")) mountAdmin();
else mountLobby();
