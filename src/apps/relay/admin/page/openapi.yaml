openapi: 3.0.3
info:
  title: relan admin API
  version: '1'
  description: >-
    The routes of openbv's server, which calls a game a session, plus routes for rooms and nodes. A body may be up to
    64 KiB. Times are RFC 3339. Unknown members and parameters are refused. Every change is audited, and is stored
    before the response. If a change took effect but could not be stored, the response has a "warning", and 200 stands
    in for 204. Later versions may add members to responses.
servers:
  - url: api
security:
  - bearer: []
paths:
  /config:
    get:
      summary: Get the sign-in configuration
      security: []
      responses:
        '200':
          description: Done
          content: { application/json: { schema: { $ref: '#/components/schemas/Config' } } }
        default: { $ref: '#/components/responses/Error' }
  /me:
    get:
      summary: Get the signed-in user's name, and any warning about the server
      responses:
        '200':
          description: Done
          content: { application/json: { schema: { $ref: '#/components/schemas/Me' } } }
        default: { $ref: '#/components/responses/Error' }
  /sessions:
    get:
      summary: List this node's games. Games from scripts come first, then stored games, oldest first
      responses:
        '200':
          description: Done
          content: { application/json: { schema: { type: array, items: { $ref: '#/components/schemas/Game' } } } }
        default: { $ref: '#/components/responses/Error' }
    post:
      summary: Create a game
      requestBody: { content: { application/json: { schema: { $ref: '#/components/schemas/Settings' } } } }
      responses:
        '201': { $ref: '#/components/responses/Game' }
        default: { $ref: '#/components/responses/Error' }
  /sessions/{id}:
    parameters: [{ $ref: '#/components/parameters/id' }]
    get:
      summary: Get a game
      responses:
        '200': { $ref: '#/components/responses/Game' }
        default: { $ref: '#/components/responses/Error' }
    put:
      summary: Restart a game with new settings. An empty password keeps the old one
      requestBody: { content: { application/json: { schema: { $ref: '#/components/schemas/Settings' } } } }
      responses:
        '200': { $ref: '#/components/responses/Game' }
        default: { $ref: '#/components/responses/Error' }
    patch:
      summary: Change only the given settings and variables, and restart the game on its current map if any differs
      requestBody: { content: { application/json: { schema: { $ref: '#/components/schemas/SettingsEdit' } } } }
      responses:
        '200': { $ref: '#/components/responses/Game' }
        default: { $ref: '#/components/responses/Error' }
    delete:
      summary: Stop and delete a game
      responses:
        '204': { description: Done }
        '200': { $ref: '#/components/responses/Unstored' }
        default: { $ref: '#/components/responses/Error' }
  /sessions/{id}/restart:
    parameters: [{ $ref: '#/components/parameters/id' }]
    post:
      summary: Restart a game
      responses:
        '200': { $ref: '#/components/responses/Game' }
        default: { $ref: '#/components/responses/Error' }
  /sessions/{id}/command:
    parameters: [{ $ref: '#/components/parameters/id' }]
    post:
      summary: Run a console command in a game
      requestBody: { content: { application/json: { schema: { $ref: '#/components/schemas/Command' } } } }
      responses:
        '200': { $ref: '#/components/responses/Output' }
        default: { $ref: '#/components/responses/Error' }
  /sessions/{id}/say:
    parameters: [{ $ref: '#/components/parameters/id' }]
    post:
      summary: Chat to everyone, or to one player
      requestBody: { content: { application/json: { schema: { $ref: '#/components/schemas/Say' } } } }
      responses:
        '200': { $ref: '#/components/responses/Output' }
        default: { $ref: '#/components/responses/Error' }
  /sessions/{id}/cvars:
    parameters: [{ $ref: '#/components/parameters/id' }]
    get:
      summary: List a game's variables. Passwords are blanked
      responses:
        '200':
          description: Done
          content: { application/json: { schema: { type: array, items: { $ref: '#/components/schemas/Variable' } } } }
        default: { $ref: '#/components/responses/Error' }
    post:
      summary: Set a game's variable
      requestBody: { content: { application/json: { schema: { $ref: '#/components/schemas/Variable' } } } }
      responses:
        '200': { $ref: '#/components/responses/Output' }
        default: { $ref: '#/components/responses/Error' }
  /sessions/{id}/maps:
    parameters: [{ $ref: '#/components/parameters/id' }]
    post:
      summary: Change a game's map or map rotation
      requestBody: { content: { application/json: { schema: { $ref: '#/components/schemas/MapChange' } } } }
      responses:
        '200': { $ref: '#/components/responses/Output' }
        default: { $ref: '#/components/responses/Error' }
  /sessions/{id}/players/{player}/kick:
    parameters: [{ $ref: '#/components/parameters/id' }, { $ref: '#/components/parameters/player' }]
    post:
      summary: Remove a player
      responses:
        '200': { $ref: '#/components/responses/Output' }
        default: { $ref: '#/components/responses/Error' }
  /sessions/{id}/players/{player}/ban:
    parameters: [{ $ref: '#/components/parameters/id' }, { $ref: '#/components/parameters/player' }]
    post:
      summary: Ban a player's address and MAC from every room and game
      responses:
        '200': { $ref: '#/components/responses/Output' }
        default: { $ref: '#/components/responses/Error' }
  /sessions/{id}/players/{player}/move:
    parameters: [{ $ref: '#/components/parameters/id' }, { $ref: '#/components/parameters/player' }]
    post:
      summary: Move a player to a team
      requestBody: { content: { application/json: { schema: { $ref: '#/components/schemas/Move' } } } }
      responses:
        '200': { $ref: '#/components/responses/Output' }
        default: { $ref: '#/components/responses/Error' }
  /sessions/{id}/log:
    parameters: [{ $ref: '#/components/parameters/id' }]
    get:
      summary: Get the last 1,000 lines of a game's console
      parameters: [{ name: since, in: query, description: Only lines with a higher seq, schema: { type: integer } }]
      responses:
        '200':
          description: Done
          content: { application/json: { schema: { type: array, items: { $ref: '#/components/schemas/LogLine' } } } }
        default: { $ref: '#/components/responses/Error' }
  /maps:
    get:
      summary: List the names of all maps
      responses:
        '200':
          description: Done
          content: { application/json: { schema: { type: array, items: { type: string } } } }
        default: { $ref: '#/components/responses/Error' }
  /bans:
    get:
      summary: List the bans
      responses:
        '200':
          description: Done
          content: { application/json: { schema: { type: array, items: { $ref: '#/components/schemas/Ban' } } } }
        default: { $ref: '#/components/responses/Error' }
    post:
      summary: Ban an IP address, a MAC address or both, and disconnect the matching clients
      requestBody: { content: { application/json: { schema: { $ref: '#/components/schemas/Ban' } } } }
      responses:
        '201': { $ref: '#/components/responses/Ban' }
        default: { $ref: '#/components/responses/Error' }
  /bans/{ban}:
    parameters: [{ $ref: '#/components/parameters/ban' }]
    delete:
      summary: Lift a ban
      responses:
        '204': { description: Done }
        '200': { $ref: '#/components/responses/Unstored' }
        default: { $ref: '#/components/responses/Error' }
  /audit:
    get:
      summary: List this node's newest audit entries that match, newest last
      parameters:
        - { name: find, in: query, description: Only entries with this text in any field and any case, schema: { type: string } }
        - { name: before, in: query, description: Only entries with a lower id, schema: { type: integer, minimum: 1 } }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 500, default: 500 } }
      responses:
        '200':
          description: Done
          content: { application/json: { schema: { type: array, items: { $ref: '#/components/schemas/AuditEntry' } } } }
        default: { $ref: '#/components/responses/Error' }
  /rooms:
    get:
      summary: List the 1,000 fullest rooms of each node
      responses:
        '200':
          description: Done
          content: { application/json: { schema: { type: array, items: { $ref: '#/components/schemas/Room' } } } }
        default: { $ref: '#/components/responses/Error' }
  /rooms/{id}:
    parameters: [{ $ref: '#/components/parameters/id' }]
    get:
      summary: Get a room
      responses:
        '200':
          description: Done
          content: { application/json: { schema: { $ref: '#/components/schemas/Room' } } }
        default: { $ref: '#/components/responses/Error' }
    delete:
      summary: Remove all members of a room
      responses:
        '204': { description: Done }
        '200': { $ref: '#/components/responses/Unstored' }
        '202': { $ref: '#/components/responses/Order' }
        default: { $ref: '#/components/responses/Error' }
  /rooms/{id}/members:
    parameters: [{ $ref: '#/components/parameters/id' }]
    get:
      summary: List a room's members
      responses:
        '200':
          description: Done
          content: { application/json: { schema: { type: array, items: { $ref: '#/components/schemas/Member' } } } }
        default: { $ref: '#/components/responses/Error' }
  /rooms/{id}/members/{member}/kick:
    parameters: [{ $ref: '#/components/parameters/id' }, { $ref: '#/components/parameters/member' }]
    post:
      summary: Remove a member. 404 if the member has left
      responses:
        '204': { description: Done }
        '200': { $ref: '#/components/responses/Unstored' }
        '202': { $ref: '#/components/responses/Order' }
        default: { $ref: '#/components/responses/Error' }
  /rooms/{id}/members/{member}/ban:
    parameters: [{ $ref: '#/components/parameters/id' }, { $ref: '#/components/parameters/member' }]
    post:
      summary: Ban a member's address from every room and game, and kick the member. 404 if the member has left
      description: >-
        On another node, the kick is an order whose outcome is in the audit log. If that order cannot be given, the
        answer is 503, and its error says that the ban is in force all the same. After 404 or 409, nobody is banned.
      responses:
        '201': { $ref: '#/components/responses/Ban' }
        default: { $ref: '#/components/responses/Error' }
  /orders/{id}:
    parameters: [{ $ref: '#/components/parameters/id' }]
    get:
      summary: Get the outcome of an order that this node passed to another
      responses:
        '200': { $ref: '#/components/responses/Order' }
        default: { $ref: '#/components/responses/Error' }
  /nodes:
    get:
      summary: List the nodes, this node first
      responses:
        '200':
          description: Done
          content: { application/json: { schema: { type: array, items: { $ref: '#/components/schemas/Node' } } } }
        default: { $ref: '#/components/responses/Error' }
  /stats:
    get:
      summary: Get this node's statistics for each of the last 300 seconds, newest last
      responses:
        '200':
          description: Done
          content: { application/json: { schema: { type: array, items: { $ref: '#/components/schemas/Sample' } } } }
        default: { $ref: '#/components/responses/Error' }
components:
  securitySchemes:
    bearer: { type: http, scheme: bearer, description: The admin token or a JWT of the provider }
  parameters:
    id: { name: id, in: path, required: true, schema: { type: string } }
    ban: { name: ban, in: path, required: true, description: The ban's id or index, schema: { type: string } }
    member: { name: member, in: path, required: true, description: The member's id. An index names whoever has it now, schema: { type: string } }
    player:
      name: player
      in: path
      required: true
      description: The player's connection, which gives 404 once that player has left. Or an id, for whoever has that slot now
      schema: { type: string }
  responses:
    Game:
      description: Done
      content: { application/json: { schema: { $ref: '#/components/schemas/Game' } } }
    Output:
      description: Done
      content: { application/json: { schema: { $ref: '#/components/schemas/Output' } } }
    Ban:
      description: The ban that is in force
      content: { application/json: { schema: { $ref: '#/components/schemas/Ban' } } }
    Order:
      description: The order that was passed to the node that has the room
      content: { application/json: { schema: { $ref: '#/components/schemas/Order' } } }
    Unstored:
      description: Done, but not stored
      content: { application/json: { schema: { type: object, required: [warning], properties: { warning: { $ref: '#/components/schemas/Warning' } } } } }
    Error:
      description: >-
        400 bad input, 401 no valid token, 403 plain HTTP from a public address,
        404 no such thing, 405 another method, 409 a limit or a port or a game that
        cannot be changed, 429 too many failed sign-ins, 500 a damaged database, 503 the provider is down or
        the server is busy or draining, 507 a new or edited game cannot be stored
      content: { application/json: { schema: { $ref: '#/components/schemas/Error' } } }
  schemas:
    Error:
      type: object
      required: [error]
      properties:
        error: { type: string }
    Warning: { type: string, readOnly: true, description: What is in effect but not stored and why }
    Config:
      type: object
      required: [auth]
      properties:
        auth: { type: string, enum: [token, oidc] }
        issuer: { type: string }
        client_id: { type: string }
        token: { type: boolean, description: The admin token works too }
    Me:
      type: object
      required: [who]
      properties:
        who: { type: string }
        warning: { type: string, description: Changes are not stored or Redis is down }
    Settings:
      type: object
      required: [name]
      properties:
        name: { type: string, maxLength: 200 }
        password: { type: string, maxLength: 15 }
        gameType: { type: integer, minimum: 0, maximum: 3 }
        maxPlayers: { type: integer, minimum: 0, maximum: 32, description: 0 means 16 }
        maps: { type: array, items: { type: string }, description: The rotation. Starts at the first map that suits the mode. If empty it is CTF-Daivuk or else all maps }
        port: { type: integer, description: From 1024 or 0 for none }
        cvars: { type: object, additionalProperties: { type: string }, description: A variable that contradicts another of these settings is refused }
        adminUser: { type: string }
        adminPassword: { type: string }
        voteOn: { type: array, items: { type: string } }
        private: { type: boolean }
        clearPassword: { type: boolean, writeOnly: true }
        clearAdminPassword: { type: boolean, writeOnly: true }
        hasPassword: { type: boolean, readOnly: true }
        hasAdminPassword: { type: boolean, readOnly: true }
    SettingsEdit:
      type: object
      description: Any members of Settings. A variable that has a member of its own is refused in cvars
      properties:
        cvars: { type: object, additionalProperties: { type: string, nullable: true }, description: Null restores the default }
      additionalProperties: true
    Game:
      type: object
      required: [id, created, stored, editable, settings, players]
      properties:
        id: { type: string }
        created: { type: string, format: date-time }
        warning: { $ref: '#/components/schemas/Warning' }
        stored: { type: boolean, description: False for a game of a script or of --first-game without --data }
        editable: { type: boolean, description: False for a game that a script started }
        settings: { $ref: '#/components/schemas/Settings' }
        status: { $ref: '#/components/schemas/Status' }
        players: { type: array, items: { $ref: '#/components/schemas/Player' } }
        error: { type: string, description: Why a stored game is not running. Such a game has no status }
    Status:
      type: object
      required: [name, map, nextMap, gameType, roundState, players, maxPlayers, port, passworded, public, blueScore,
        redScore, blueWin, redWin, gameTimeLeft, roundTimeLeft, rotation, voteOn]
      properties:
        name: { type: string }
        map: { type: string }
        nextMap: { type: string, description: Only between maps }
        followingMap: { type: string, description: Where the action next would go. Empty if no other map in the rotation suits the mode }
        gameType: { type: integer }
        roundState: { type: integer, description: -1 while playing }
        players: { type: integer }
        maxPlayers: { type: integer }
        port: { type: integer }
        passworded: { type: boolean }
        public: { type: boolean }
        blueScore: { type: integer }
        redScore: { type: integer }
        blueWin: { type: integer }
        redWin: { type: integer }
        gameTimeLimit: { type: number, description: Seconds or 0 for no limit }
        gameTimeLeft: { type: number }
        roundTimeLeft: { type: number }
        rotation: { type: array, items: { type: string } }
        voteOn: { type: array, items: { type: string } }
        vote: { $ref: '#/components/schemas/Vote' }
    Vote:
      type: object
      required: [from, what, yes, no, voters, remaining]
      properties:
        from: { type: string }
        what: { type: string }
        'yes': { type: integer }
        'no': { type: integer }
        voters: { type: integer }
        remaining: { type: number }
    Player:
      type: object
      required: [id, connection, netId, name, remote, team, score, kills, deaths, ping]
      properties:
        id: { type: integer, description: The slot. A newcomer may take it over }
        connection: { type: string, description: Names this player in this game and is never reused }
        netId: { type: integer }
        name: { type: string }
        remote: { type: string }
        mac: { type: string }
        team: { type: integer }
        score: { type: integer }
        kills: { type: integer }
        deaths: { type: integer }
        ping: { type: integer, description: Milliseconds }
        admin: { type: boolean }
    Command:
      type: object
      required: [line]
      properties:
        line: { type: string }
    Say:
      type: object
      required: [text]
      properties:
        text: { type: string, description: Up to 118 bytes }
        player: { oneOf: [{ type: string }, { type: integer }], description: A player's connection or id }
    Move:
      type: object
      required: [team]
      properties:
        team: { type: integer, enum: [-1, 0, 1] }
    MapChange:
      type: object
      required: [action]
      properties:
        action: { type: string, enum: [add, remove, change, next] }
        map: { type: string }
    Output:
      type: object
      required: [output]
      properties:
        warning: { $ref: '#/components/schemas/Warning' }
        output: { type: array, items: { type: string } }
        refused: { type: boolean, description: The console refused the command. The last line of output says why }
    Variable:
      type: object
      required: [name, value]
      properties:
        name: { type: string }
        value: { type: string }
        help: { type: string, readOnly: true }
        kind: { type: string, enum: [bool, int, float, string], readOnly: true }
    LogLine:
      type: object
      required: [seq, at, level, text]
      properties:
        seq: { type: integer }
        at: { type: string, format: date-time }
        level: { type: string }
        text: { type: string }
    Ban:
      type: object
      properties:
        name: { type: string, default: MANUAL-BAN, description: Up to 256 bytes }
        ip: { type: string, description: An address or a CIDR network. A network is written with its first address }
        mac: { type: string }
        id: { type: string, readOnly: true }
        index: { type: integer, readOnly: true }
        at: { type: string, format: date-time, readOnly: true }
        by: { type: string, readOnly: true }
        existed: { type: boolean, readOnly: true, description: The same ban was in force already }
        warning: { $ref: '#/components/schemas/Warning' }
    Order:
      type: object
      required: [id, node, state]
      properties:
        id: { type: string }
        node: { type: string }
        state:
          type: string
          enum: [pending, done, gone, unanswered]
          description: An order is gone if its members had left, and unanswered after five minutes without an answer
        others:
          type: array
          description: The orders to further nodes, when a room that is split over nodes is closed
          items: { type: object, properties: { id: { type: string }, node: { type: string }, state: { type: string } } }
        warning: { $ref: '#/components/schemas/Warning' }
    AuditEntry:
      type: object
      required: [id, at, who, action]
      properties:
        id: { type: integer }
        at: { type: string, format: date-time }
        who: { type: string }
        action: { type: string }
        session: { type: string, description: A game's id }
        game: { type: string, description: That game's name }
        detail: { type: string }
    Room:
      type: object
      required: [id, name, encrypted, node, members]
      properties:
        id: { type: string, description: The log shows its first eight digits }
        name: { type: string, description: Whoever knows it can join a room that is not encrypted }
        encrypted: { type: boolean, description: Joining needs the invite }
        node: { type: string }
        stale: { type: boolean, description: The room's node is out of reach and this is its last report }
        members: { type: array, items: { $ref: '#/components/schemas/Member' } }
    Member:
      type: object
      required: [id, index, away, stock, received, waiting]
      properties:
        id: { type: string, description: Names this membership and no later one }
        index: { type: integer, description: The member's address in the room is 10.0.0.(index + 1) }
        remote: { type: string, description: The address of the member's last connection }
        away: { type: boolean }
        stock: { type: boolean, description: The client does not use relan's protocol extensions }
        received: { type: integer, description: Bytes received on the current connection }
        waiting: { type: integer, description: Bytes buffered for the member }
    Node:
      type: object
      required: [name, version, draining, rooms, peers]
      properties:
        name: { type: string }
        version: { type: string }
        draining: { type: boolean }
        rooms: { type: integer }
        peers: { type: integer }
        redis: { type: boolean, description: Whether this node reaches Redis }
    Sample:
      type: object
      required: [at, rooms, peers, players, received, sent, udpReceived, udpSent, turnTime, queueDelay, frameTime]
      properties:
        at: { type: string, format: date-time }
        rooms: { type: integer }
        peers: { type: integer }
        players: { type: integer }
        received: { type: integer, description: Bytes a second over TCP }
        sent: { type: integer, description: Bytes a second over TCP }
        udpReceived: { type: integer, description: Bytes a second at the UDP port }
        udpSent: { type: integer, description: Bytes a second at the UDP port }
        turnTime: { type: number, description: Mean milliseconds }
        queueDelay: { type: number, description: Mean milliseconds }
        frameTime: { type: number, description: Mean milliseconds }
